// The cohort page: waiting for a reading, answering its questions, and removing files.

import { attempt, call, leaveFor, onSubmit } from "./api.js";

function groupsOf(field) {
  const inputs = [...field.querySelectorAll("input")];
  if (inputs.every((input) => input.value.trim() === input.dataset.label)) return [];
  // One entry for each label, since a label may itself hold a plus. Entries of one name merge.
  const named = inputs.map((input) => [input.value.trim(), input.dataset.label]).filter(([name]) => name);
  return named.map(([name, label]) => (name === label ? label : `${name}=${label}`));
}

const text = (field) => field.querySelector("input, select").value;
const READERS = {
  flag: (field) => field.querySelector("input").checked,
  one: text,
  text,
  list: (field) => text(field).split(",").map((part) => part.trim()).filter(Boolean),
  many: (field) => [...field.querySelectorAll(":checked")].map((box) => box.value),
  groups: groupsOf,
};

function optionsOf(form) {
  const fields = [...form.querySelectorAll("[data-option]")];
  return Object.fromEntries(
    fields.map((field) => [field.dataset.option, READERS[field.dataset.control](field)]),
  );
}

const form = document.querySelector("form[data-options]");
if (form) {
  const shown = optionsOf(form);
  onSubmit(form, async () => {
    const changed = Object.entries(optionsOf(form)).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(shown[name]),
    );
    let options = Object.fromEntries(changed);
    // Unless they were chosen with it, the groups and the patient group name the old column's values.
    if ("label_column" in options) options = { groups: null, positive: null, ...options };
    await call("PATCH", form.dataset.options, { options });
    await leaveFor(location.pathname);
  });
}

for (const button of document.querySelectorAll("[data-remove]")) {
  const { cohort, remove: name } = button.dataset;
  button.addEventListener("click", () =>
    attempt(button.closest("details"), async () => {
      if (!confirm(`Remove ${name} from this cohort?`)) return;
      await call("DELETE", `${cohort}/files?${new URLSearchParams({ name })}`);
      await call("PATCH", cohort, {});
      await leaveFor(location.pathname);
    }),
  );
}
