// What every page has: forms that post JSON, and times in the reader's zone.

import { call, onSubmit } from "./api.js";

// A field "a.b" goes into the object a, and "a[]" into the list a. Empty fields are left out.
function bodyOf(form) {
  const body = {};
  for (const [name, text] of new FormData(form)) {
    if (text === "") continue;
    const value = form.elements[name].type === "number" ? Number(text) : text;
    const [outer, inner] = name.split(".");
    if (name.endsWith("[]")) (body[name.slice(0, -2)] ??= []).push(value);
    else if (inner) (body[outer] ??= {})[inner] = value;
    else body[name] = value;
  }
  return body;
}

for (const form of document.querySelectorAll("form[data-post]")) {
  const { post, method = "POST", then, confirm: question } = form.dataset;
  onSubmit(form, async () => {
    if (question && !confirm(question)) return;
    const answer = await call(method, post, bodyOf(form));
    location.assign(then.replace("{id}", answer.id));
  });
}

for (const time of document.querySelectorAll("time")) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
}
