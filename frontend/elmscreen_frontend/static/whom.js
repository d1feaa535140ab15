// Predictive values at the reader's prevalence, and the features behind one subject's prediction.

import { attempt, call, element } from "elmscreen/api.js";

const minus = (text) => text.replace("-", "−");
const short = (value) => minus(String(Number(value.toPrecision(3))));

// Rounding never makes a share look certain.
function percent(share) {
  const text = (100 * share).toFixed(1);
  if (text === "100.0" && share < 1) return "over 99.9%";
  return text === "0.0" && share > 0 ? "under 0.1%" : `${text}%`;
}

function predictiveValues(box) {
  const observed = JSON.parse(box.querySelector("script").textContent);
  const input = box.querySelector("input");
  const odds = (share) => share / (1 - share);
  input.addEventListener("input", () => {
    const prevalence = input.valueAsNumber / 100;
    const ratio = odds(prevalence) / odds(observed.prevalence);
    for (const place of box.querySelectorAll("[data-call]")) {
      const { value, interval } = observed[place.dataset.call];
      const factor = place.dataset.call === "positive" ? ratio : 1 / ratio;
      const moved = (share) => percent((share * factor) / (share * factor + 1 - share));
      const fits = prevalence > 0 && prevalence < 1;
      const bounds = fits ? `95% interval ${interval.map(moved).join(" to ")}` : "Give a prevalence above 0 and below 100.";
      place.replaceChildren(fits ? moved(value) : "–", element("small", {}, bounds));
    }
  });
}

const groupsOf = (row) => Object.keys(row).flatMap((key) => (key.startsWith("mean_") && row[key] !== null ? [key.slice(5)] : []));
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

function mark(className, style) {
  const made = element("span", { className });
  Object.assign(made.style, style);
  return made;
}

// Each group's mean with one and two standard deviations, and the subject's value across them.
function ranges(row, groups, colourOf) {
  const at = (group, deviations) => row[`mean_${group}`] + deviations * row[`sd_${group}`];
  const ends = [...groups.flatMap((group) => [at(group, -2), at(group, 2)]), ...(row.value === null ? [] : [row.value])];
  const low = Math.min(...ends);
  const share = (length) => `${(100 * length) / (Math.max(...ends) - low || 1)}%`;
  const bar = (group) => mark("range", { marginLeft: share(at(group, -2) - low), width: share(4 * row[`sd_${group}`]), color: colourOf(group) });
  const subject = row.value === null ? [] : [mark("subject", { left: share(row.value - low) })];
  return element("div", { className: "ranges", ariaHidden: "true" }, ...groups.map(bar), ...subject);
}

function explanations(dialog) {
  const { url, positive, predicts } = dialog.dataset;
  const embedded = JSON.parse(dialog.querySelector("script")?.textContent ?? "null");
  const rowsOf = async (subject) =>
    embedded ? embedded.filter((row) => row.subject === subject) : call("GET", `${url}?${new URLSearchParams({ subject })}`);

  function fill(rows, { subject, prediction }) {
    const groups = rows.length ? groupsOf(rows[0]) : [];
    const order = [...groups.filter((group) => group !== positive), positive];
    const colourOf = (group) => COLOURS[order.indexOf(group) % COLOURS.length];
    const cell = (tag, className, ...content) => element(tag, { className }, ...content);
    const swatch = (group) => mark("swatch", { background: colourOf(group) });
    const titles = groups.map((group) => cell("th", "n", swatch(group), `${group}: mean (SD)`));
    const head = element("tr", {}, cell("th", "", "Feature"), cell("th", "n", "Part"), cell("th", "n", "Value"), ...(groups.length ? [cell("th", "", "Against the groups")] : []), ...titles);
    const signed = (value) => (value > 0 ? "+" : "") + short(value);
    const body = rows.map((row) =>
      element(
        "tr",
        {},
        element("th", { scope: "row" }, row.feature.replace("--", " – ")),
        cell("td", "n", signed(row.contribution)),
        cell("td", "n", row.value === null ? "missing" : short(row.value)),
        ...(groups.length ? [cell("td", "", ranges(row, groups, colourOf))] : []),
        ...groups.map((group) => cell("td", "n", `${short(row[`mean_${group}`])} (${short(row[`sd_${group}`])})`)),
      ),
    );
    dialog.querySelector("table").replaceChildren(element("thead", {}, head), element("tbody", {}, ...body));
    dialog.querySelector("h2").textContent = `${subject}: predicted ${prediction}`;
    const shown = rows.reduce((sum, row) => sum + row.contribution, 0);
    const sense = predicts === "score" ? "A positive part raised the prediction" : `A positive part speaks for ${prediction}`;
    dialog.querySelector("[data-sums]").textContent = rows.length
      ? `${sense}. These ${rows.length} features give ${signed(shown)}, and all features together ${signed(rows[0].total)}.`
      : "No feature moved this prediction from that of the average training subject.";
  }

  for (const button of document.querySelectorAll("[data-subject]")) {
    button.onclick = () =>
      attempt(button.parentElement, async () => {
        fill(await rowsOf(button.dataset.subject), button.dataset);
        dialog.showModal();
      });
  }
  dialog.querySelector("button").onclick = () => dialog.close();
}

document.querySelectorAll("[data-predictive]").forEach(predictiveValues);
document.querySelectorAll("[data-explanation]").forEach(explanations);
