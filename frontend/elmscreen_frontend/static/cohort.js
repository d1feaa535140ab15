// The cohort page: waiting for a reading, answering its questions, and removing files.

import { attempt, call, leaveFor, onSubmit } from "./api.js";

function groupsOf(field) {
  const inputs = [...field.querySelectorAll("input")];
  if (inputs.every((input) => input.value.trim() === input.dataset.label)) return [];
  // One entry for each label, since a label may itself hold a plus. Entries of one name merge.
  const named = inputs.map((input) => [input.value.trim(), input.dataset.label]).filter(([name]) => name);
  return named.map(([name, label]) => (name === label ? label : `${name}=${label}`));
}

const text = (field) => field.querySelector("input, select, textarea").value;
const parts = (mark) => (field) => text(field).split(mark).map((part) => part.trim()).filter(Boolean);
const READERS = {
  flag: (field) => field.querySelector("input").checked,
  one: text,
  text,
  list: parts(","),
  lines: parts("\n"),
  many: (field) => [...field.querySelectorAll(":checked")].map((box) => box.value),
  groups: groupsOf,
};

function optionsOf(form) {
  const fields = [...form.querySelectorAll("[data-option]")];
  return Object.fromEntries(
    fields.map((field) => [field.dataset.option, READERS[field.dataset.control](field)]),
  );
}

// Reads the cohort again with these options, or makes a new one with them from the same files.
export async function change(url, options, asNew) {
  const { id } = await (asNew ? call("POST", `${url}/derive`, { options }) : call("PATCH", url, { options }));
  await leaveFor(`/cohorts/${id}`);
}

for (const offer of document.querySelectorAll("form[data-change]")) {
  onSubmit(offer, () => change(offer.dataset.change, JSON.parse(offer.dataset.to), "asNew" in offer.dataset));
}

const form = document.querySelector("form[data-options]");
if (form) {
  const shown = optionsOf(form);
  let asNew;
  form.addEventListener("submit", ({ submitter }) => (asNew = submitter?.hasAttribute("data-as-new")));
  onSubmit(form, async () => {
    const changed = Object.entries(optionsOf(form)).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(shown[name]),
    );
    let options = Object.fromEntries(changed);
    // Unless they were chosen with it, the groups and the patient group name the old column's values.
    if ("label_column" in options) options = { groups: null, positive: null, ...options };
    await change(form.dataset.options, options, asNew);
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
