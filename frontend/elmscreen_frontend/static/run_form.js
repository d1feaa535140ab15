// The run form: the chosen method's settings, and the grid that its variations make.

const listed = (field) => (field?.value ?? "").split(",").map((text) => text.trim()).filter(Boolean);
const quoted = (column) => `"${column.replaceAll('"', '""')}"`;

function variations(form) {
  const find = (name) => form.querySelector(`[data-vary-${name}]`);
  const ticked = (name) => [...form.querySelectorAll(`[data-${name}]:checked`)];
  const covariates = ticked("vary-covariate").map(({ value }) => value);
  const rules = (cut) => {
    const { value: column, dataset } = find("column").selectedOptions[0];
    if (cut.toLowerCase() !== "none") return [`${quoted(column)} ${find("operator").value} ${cut}`];
    // The cohort's own rule says which column "none" is meant for.
    return dataset.rules ? [dataset.rules, "none"] : [];
  };
  return [
    ...ticked("vary").flatMap(({ dataset, value }) => value.split(",").map((one) => [dataset.vary, one])),
    ...(covariates.length ? [["covariates", covariates.join("+")]] : []),
    ...listed(find("cuts")).flatMap(rules).map((rule) => ["where", rule]),
    ...listed(find("values")).map((value) => [find("setting").value, value]),
  ];
}

// The main analysis's own choice is no variation.
function showChoices(form) {
  for (const box of form.querySelectorAll("[data-vary]"))
    box.parentElement.hidden = form.elements[`settings.${box.dataset.vary}`]?.value === box.value;
  const method = form.elements.method?.value;
  for (const fields of method ? form.querySelectorAll("[data-of-method]") : [])
    fields.hidden = fields.disabled = fields.dataset.ofMethod !== method;
}

// On the document, since live parts bring new forms. Capturing, to come before the estimate.
document.addEventListener("input", ({ target }) => target.form && showChoices(target.form), true);
document.addEventListener("formdata", ({ target, formData }) => {
  for (const [name, value] of variations(target)) {
    const axis = `vary.${name}[]`;
    if (!formData.has(axis)) formData.append(axis, "main");
    formData.append(axis, value);
  }
});
for (const form of document.forms) showChoices(form);
