// The form that applies a model: its covariates' columns and codes, and the controls to adapt by.

import { bodyOf, call, element, leaveFor, onSubmit } from "./api.js";

const form = document.querySelector("[data-predict]");
const valuesOf = new Map(Object.entries(JSON.parse(form.querySelector("script").textContent)));
const covariates = [...form.querySelectorAll("[data-covariate]")];

function askCodes(box) {
  const choices = JSON.parse(box.dataset.choices);
  const column = box.querySelector("select").value;
  const fields = (choices.length ? (valuesOf.get(column) ?? []) : []).map((value) => {
    const options = [new Option("Choose…", ""), ...choices.map((choice) => new Option(choice, choice)), new Option("Missing", " ")];
    const select = element("select", { required: true }, ...options);
    // Under another name, the same number need not mean the same.
    const isPlain = Number.isNaN(Number(value)) || column.toLowerCase() === box.dataset.covariate.toLowerCase();
    select.value = (isPlain && choices.find((choice) => choice.toLowerCase() === value.toLowerCase())) || "";
    select.dataset.old = value;
    return element("label", { className: "field" }, `${column} ${value} is ${box.dataset.covariate}`, select);
  });
  box.querySelector(".fields").replaceChildren(...fields);
}

for (const box of covariates) {
  box.querySelector("select").addEventListener("change", () => askCodes(box));
  askCodes(box);
}

const controls = form.querySelector("[data-controls]");
const ticks = [...controls.querySelectorAll("input")];

function showControls() {
  controls.hidden = controls.disabled = form.elements.adapt.value !== "controls";
  controls.querySelector("output").value = `${ticks.filter((tick) => tick.checked).length} of ${ticks.length} named`;
}

for (const button of controls.querySelectorAll("[data-every]")) {
  button.onclick = () => {
    ticks.forEach((tick, place) => (tick.checked = place % button.dataset.every === 0));
    showControls();
  };
}
form.addEventListener("change", showControls);
showControls();

onSubmit(form, async () => {
  const byCovariate = (of) => Object.fromEntries(covariates.map((box) => [box.dataset.covariate, of(box)]));
  const codes = (box) => [...box.querySelectorAll("[data-old]")].map((select) => [select.dataset.old, select.value.trim()]);
  const body = {
    ...bodyOf(form),
    columns: byCovariate((box) => box.querySelector("select").value),
    recode: byCovariate((box) => Object.fromEntries(codes(box))),
  };
  if (body.adapt === "controls" && !body.controls) throw new Error("Tick the controls to adapt by.");
  await leaveFor(`/runs/${(await call("POST", "/api/v1/runs/predict", body)).id}`);
});
