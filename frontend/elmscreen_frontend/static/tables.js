// The explorer's tables of features and regions.

import { element } from "elmscreen/api.js";

const MOST_ROWS = 200;
const FALLING_FIRST = ["weight", "count", "selection_frequency", "effect_size", "statistic", "key"];

const pValue = (p) => (p < 1e-4 ? "< 0.0001" : `${Number(p.toPrecision(p > 0.050001 && p < 0.051 ? 4 : 2))}`);
const signed = (value) => value.toFixed(2).replace("-", "−");
export const FORMATS = {
  selection_frequency: (share) => `${share > 0 && share < 1 ? Math.min(99, Math.ceil(100 * share - 0.5) || 1) : 100 * share}%`,
  effect_size: signed,
  statistic: signed,
  p_fwer: pValue,
  p_fdr: pValue,
};

// A sort is a column's key, with "-" before it for falling order.
export function onSort(list, current, change) {
  for (const title of list.querySelectorAll("[data-key]")) {
    const { key } = title.dataset;
    const [first, second] = FALLING_FIRST.includes(key) ? [`-${key}`, key] : [key, `-${key}`];
    title.querySelector("button").onclick = () => change(current() === first ? second : first);
  }
}

// `valueOf(item, key)` gives a cell, and `choose(item)` answers a click on a name.
export function fillTable(list, items, valueOf, { sort, query, choose }) {
  const titles = [...list.querySelectorAll("[data-key]")];
  const [sign, sortKey] = sort.startsWith("-") ? [-1, sort.slice(1)] : [1, sort];
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const text = (item) => `${valueOf(item, "name")} ${valueOf(item, "region")} ${valueOf(item, "lobe") ?? ""}`.toLowerCase();
  let found = words.length ? items.filter((item) => words.every((word) => text(item).includes(word))) : items;
  if (titles.some((title) => title.dataset.key === sortKey)) {
    const keyed = found.map((item) => [valueOf(item, sortKey) ?? "", item]);
    found = keyed.sort(([a], [b]) => sign * ((a > b) - (a < b))).map(([, item]) => item);
  }
  for (const title of titles) title.ariaSort = title.dataset.key !== sortKey ? null : sign > 0 ? "ascending" : "descending";

  const cell = (item, { dataset: { key }, className }) => {
    const value = valueOf(item, key) ?? "";
    if (key !== "name") return element("td", { className }, `${value === "" ? "" : (FORMATS[key]?.(value) ?? value)}`);
    return element("td", { className: "name" }, element("button", { className: "link", onclick: () => choose(item) }, value));
  };
  const rows = found.slice(0, MOST_ROWS).map((item) => element("tr", {}, ...titles.map((title) => cell(item, title))));
  list.querySelector("tbody").replaceChildren(...rows);
  list.querySelector("p").textContent = !found.length
    ? "Nothing matches. Show other features, or clear the search."
    : found.length > MOST_ROWS
      ? `The first ${MOST_ROWS} of ${found.length.toLocaleString("en")}. Search or sort for others; the CSV has all.`
      : "";
}
