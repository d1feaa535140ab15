// What every page has: forms that post JSON, parts that stay up to date, and local times.

import { attempt, bodyOf, call, element, leaveFor } from "./api.js";
import { localise, refresh } from "./live.js";

// What is typed or sent next is for somebody else.
const forgetSecret = (form) => form?.querySelector(".secret")?.remove();

// A token or a link, which the server gives only once.
function showSecret(form, advice, secret) {
  const field = element("input", { value: secret, readOnly: true });
  const label = element("label", { className: "field notice secret" }, advice, field);
  label.dataset.added = "";
  form.reset();
  form.append(label);
  field.focus();
  field.select();
}

async function post(form) {
  const { post: url, method = "POST", then, show, confirm: question } = form.dataset;
  if (question && !confirm(question)) return;
  forgetSecret(form);
  const answer = await call(method, url, bodyOf(form));
  if (!show) await leaveFor(then.replace("{id}", answer.id));
  showSecret(form, show.replace("{name}", () => answer.name), answer.token ?? answer.link);
  await refresh();
}

// On the document, since live parts bring new forms.
document.addEventListener("input", ({ target }) => forgetSecret(target.form));
document.addEventListener("submit", (event) => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  attempt(event.target, () => post(event.target));
});

localise(document);
