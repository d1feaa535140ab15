// What every page has: forms that post JSON, parts that refresh, and times in the reader's zone.

import { bodyOf, call, element, leaveFor, localTime, onSubmit, pause } from "./api.js";

// A token or a link, which the server gives only once.
function showSecret(form, advice, secret) {
  const field = element("input", { value: secret, readOnly: true });
  form.reset();
  form.append(element("label", { className: "field notice secret" }, advice, field));
  field.focus();
  field.select();
}

for (const form of document.querySelectorAll("form[data-post]")) {
  const { post, method = "POST", then, show, confirm: question } = form.dataset;
  // What is typed or sent next is for somebody else.
  const forgetSecret = () => form.querySelector(".secret")?.remove();
  form.addEventListener("input", forgetSecret);
  onSubmit(form, async () => {
    forgetSecret();
    if (question && !confirm(question)) return;
    const answer = await call(method, post, bodyOf(form));
    if (show) showSecret(form, show.replace("{name}", () => answer.name), answer.token ?? answer.link);
    else await leaveFor(then.replace("{id}", answer.id));
  });
}

for (const time of document.querySelectorAll("time")) time.textContent = localTime(time.dateTime);

for (const part = document.querySelector("[data-refresh]"); part; ) {
  await pause(3000);
  if (document.hidden || part.contains(document.activeElement)) continue;
  const text = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("[data-refresh]");
  if (fresh) part.replaceChildren(...fresh.childNodes);
}
