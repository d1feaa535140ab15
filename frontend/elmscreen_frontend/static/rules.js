// The rows of the study's design: an inclusion rule, and a column to match on.

import { element } from "./api.js";

const OPERATORS = {
  "<": "is less than",
  "<=": "is at most",
  ">": "is more than",
  ">=": "is at least",
  in: "is",
  "not in": "is not",
  "is not missing": "is not missing",
  "is missing": "is missing",
};
const AS_LIST = { "=": "in", "!=": "not in" };
const TRAITS = ["age", "sex", "motion", "head_size", "site"];

const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const option = (value, title = value) => element("option", { value }, title);
const short = (number) => String(Number(number.toPrecision(4)));

export function ruleText(column, operator, values) {
  const single = Object.keys(AS_LIST).find((sign) => AS_LIST[sign] === operator && values.length === 1);
  return `${quoted(column)} ${single ?? operator} ${values.map(quoted).join(", ")}`;
}

// Fills a select, with the columns that most studies want first.
export function offerColumns(select, columns, prompt) {
  const kinds = [
    ["Common", (column) => TRAITS.includes(column.role)],
    ["Data quality", (column) => column.role === "quality"],
    ["Other columns", (column) => !TRAITS.includes(column.role) && column.role !== "quality"],
  ];
  const groups = kinds.map(([label, fits]) =>
    element("optgroup", { label }, ...columns.filter(fits).map(({ name, title }) => option(name, title))),
  );
  select.replaceChildren(option("", prompt), ...groups.filter((group) => group.children.length));
  return select;
}

function removable(row, label) {
  const button = element("button", { type: "button", className: "link", ariaLabel: label }, "Remove");
  button.addEventListener("click", () => {
    const list = row.parentElement;
    row.remove();
    list.dispatchEvent(new Event("input", { bubbles: true }));
  });
  return button;
}

// Boxes to tick where the column has few values, and a field to type in where it has many.
function valueControl(column, operator, given) {
  if (!column || operator.endsWith("missing")) return { nodes: [], values: () => [] };
  const isList = operator.endsWith("in");
  if (isList && column.levels) {
    const known = Object.keys(column.levels);
    const spelled = given.map((value) => known.find((level) => level.toLowerCase() === value.toLowerCase()) ?? value);
    const boxes = [...new Set([...known, ...spelled])].map((value) =>
      element("input", { type: "checkbox", value, checked: spelled.includes(value) }),
    );
    const labels = boxes.map((box) => element("label", { className: "check" }, box, `${box.value} (${column.levels[box.value] ?? 0})`));
    return {
      nodes: [element("div", { className: "choices", role: "group", ariaLabel: "Values" }, ...labels)],
      values: () => boxes.filter((box) => box.checked).map((box) => box.value),
    };
  }
  const placeholder = column.range?.map(short).join(" to ") ?? "";
  const input = element("input", { type: isList ? "text" : "number", step: "any", ariaLabel: "Value", placeholder, value: given.join(", ") });
  return { nodes: [input], values: () => input.value.split(",").map((part) => part.trim()).filter(Boolean) };
}

// `text()` is null until the rule is complete. `count` is where its effect is shown.
export function ruleRow(columns, rule = { column: "", operator: "", values: [] }) {
  const names = offerColumns(element("select", { ariaLabel: "Column" }), columns, "Choose a column…");
  const operators = element("select", { ariaLabel: "Comparison" });
  const [place, count] = [element("span", { className: "values" }), element("span", { className: "hint" })];
  const row = element("li", { className: "row" }, names, operators, place, count);
  row.append(removable(row, "Remove this rule"));
  const column = () => columns.find(({ name }) => name === names.value);
  let control;
  const showValues = (given) => place.replaceChildren(...(control = valueControl(column(), operators.value, given)).nodes);
  const showOperators = (wanted, given) => {
    const { range, levels, role } = column() ?? {};
    const offered = Object.keys(OPERATORS).filter((sign) => range || !"<=>=".includes(sign));
    operators.replaceChildren(...offered.map((sign) => option(sign, OPERATORS[sign])));
    operators.value = wanted || (range && (!levels || role === "quality") ? "<" : "in");
    operators.hidden = !column();
    showValues(given);
  };
  if (rule.column && !columns.some(({ name }) => name === rule.column)) {
    columns = [...columns, { name: rule.column, range: [] }];
    names.append(option(rule.column));
  }
  names.value = rule.column;
  showOperators(AS_LIST[rule.operator] ?? rule.operator, rule.values);
  names.addEventListener("input", () => showOperators("", []));
  operators.addEventListener("input", () => showValues(column().levels ? [] : control.values().slice(0, 1)));
  const isComplete = () => column() && (operators.value.endsWith("missing") || control.values().length);
  const text = () => (isComplete() ? ruleText(names.value, operators.value, control.values()) : null);
  return Object.assign(row, { text, count });
}

export function matchRow(column, caliper = null) {
  const isNumber = column.range && !(column.levels && Object.keys(column.levels).length <= 2);
  const input = element("input", { type: "number", min: 0, step: "any", placeholder: "automatic", value: caliper ?? "" });
  const how = isNumber ? element("label", { className: "check" }, "to within", input) : element("span", {}, "exactly");
  const count = element("span", { className: "hint" });
  const row = element("li", { className: "row" }, element("strong", {}, column.name), how, count);
  row.append(removable(row, `Remove the matching on ${column.name}`));
  const name = /[:"']/.test(column.name) ? quoted(column.name) : column.name;
  return Object.assign(row, { column: column.name, count, text: () => (input.value ? `${name}:${input.value}` : name) });
}
