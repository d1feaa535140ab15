// Calls to the REST interface, and showing what it refuses.

export const HEADERS = { "X-Requested-With": "ELMscreen" };

export const refusalOfProxy = (status) =>
  status === 413 ? "That is more than the server takes at once. Tell the administrator." : "The server cannot answer just now. Try again shortly.";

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
  if (!response.ok) throw new Error(answer.detail ?? refusalOfProxy(response.status));
  return answer;
}

// Never settles, so that the form that leads away stays busy until the next page is there.
export function leaveFor(url) {
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  location.assign(url);
  return new Promise(() => {});
}

// Runs an action with the buttons of `place` disabled, and shows its failure there. A form that
// is busy is not sent again.
export async function attempt(place, action) {
  if (place.matches("form[data-busy]")) return;
  place.dataset.busy = "";
  const buttons = place.querySelectorAll("button");
  place.querySelector("[role=alert]")?.remove();
  for (const button of buttons) button.disabled = true;
  try {
    await action();
  } catch (error) {
    // Only a plain Error is written for people.
    const isForPeople = error.constructor === Error;
    if (!isForPeople) reportError(error);
    const text = isForPeople ? error.message : "Something went wrong on this page. Reload it, and try again.";
    const alert = element("p", { className: "notice error", role: "alert" }, text);
    alert.dataset.added = "";
    place.append(alert);
    alert.scrollIntoView({ block: "nearest" });
  } finally {
    delete place.dataset.busy;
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

// A field "a.b" goes into the object a, and "a[]" into the list a. Empty fields are left out.
export function bodyOf(form) {
  const body = {};
  for (const [name, text] of new FormData(form)) {
    if (text === "") continue;
    const value = form.elements[name]?.type === "number" ? Number(text) : text;
    const [outer, inner] = name.replace(/\[]$/, "").split(".");
    const [place, key] = inner ? [(body[outer] ??= {}), inner] : [body, outer];
    if (name.endsWith("[]")) (place[key] ??= []).push(value);
    else place[key] = value;
  }
  return body;
}

export const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

export function duration(seconds) {
  if (seconds < 55) return `${Math.max(5, Math.round(seconds / 5) * 5)} seconds`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 90) return minutes === 1 ? "1 minute" : `${minutes} minutes`;
  return `${(minutes / 60).toFixed(1)} hours`;
}

export const localTime = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
