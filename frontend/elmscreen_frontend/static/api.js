// Calls to the REST interface, and showing what it refuses.

export const HEADERS = { "X-Requested-With": "ELMscreen" };

export async function call(method, url, body) {
  const json = body !== undefined && !(body instanceof FormData);
  const response = await fetch(url, {
    method,
    headers: json ? { ...HEADERS, "Content-Type": "application/json" } : HEADERS,
    body: json ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Error("The server cannot be reached. Check the connection and try again.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? `The server answered ${response.status}.`);
  return answer;
}

// Runs an action with the buttons of `place` disabled, and shows its failure there.
export async function attempt(place, action) {
  const buttons = place.querySelectorAll("button");
  place.querySelector("[role=alert]")?.remove();
  for (const button of buttons) button.disabled = true;
  try {
    await action();
  } catch (error) {
    const alert = Object.assign(document.createElement("p"), {
      className: "notice error",
      role: "alert",
      textContent: error.message,
    });
    place.append(alert);
    alert.scrollIntoView({ block: "nearest" });
  } finally {
    for (const button of buttons) button.disabled = false;
  }
}

export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form, action);
  });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
