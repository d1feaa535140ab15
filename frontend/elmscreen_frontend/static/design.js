// The study's design on the cohort page: rules and matching, with counts that follow each change.

import { attempt, call, element, pause } from "./api.js";
import { change } from "./cohort.js";
import { matchRow, offerColumns, ruleRow, ruleText } from "./rules.js";

const TYPING_MILLISECONDS = 250;

const rowsOf = (table) => (Object.values(table)[0] ?? []).map((_, n) => Object.fromEntries(Object.entries(table).map(([name, cells]) => [name, cells[n]])));
const size = (value) => Math.abs(value).toFixed(2);

function byGroup(step, prefix) {
  const counts = Object.entries(step).filter(([name]) => name.startsWith(prefix));
  const texts = counts.map(([name, n]) => `${n.toLocaleString()} in group ${name.slice(prefix.length)}`);
  return texts.length ? ` (${texts.join(", ")})` : "";
}

function showCounts(place, answer, rules, matches) {
  const steps = rowsOf(answer.flow);
  // A joined cohort's flow starts with the rules of its parts.
  const ofRules = steps.filter((step) => step.kind === "rule").slice(-answer.where.length);
  rules.forEach((row, n) => {
    const { n_removed: removed, n_missing: empty } = ofRules[n];
    row.count.textContent = `removes ${removed.toLocaleString()}${removed ? byGroup(ofRules[n], "removed_") : ""}${empty ? `, ${empty} for an empty cell` : ""}`;
  });
  const described = rowsOf(answer.participants).filter((row) => !row.level && row.smd_before != null && row.smd != null);
  for (const row of matches) {
    const balance = described.find(({ characteristic }) => characteristic === row.column);
    if (balance) row.count.textContent = `standardised difference ${size(balance.smd_before)} before, ${size(balance.smd)} after`;
  }
  const [first, last] = [steps[0], steps.at(-1)];
  const byMatching = steps.filter((step) => step.kind === "matching").reduce((sum, step) => sum + step.n_removed, 0);
  const matching = answer.matched ? ` Matching removes ${byMatching.toLocaleString()}.` : matches.length ? " That is before matching, which is too large to preview." : "";
  place.replaceChildren(
    element("strong", {}, `${last.n_left.toLocaleString()} of ${first.n_left.toLocaleString()} subjects stay`),
    `${byGroup(last, "left_")}.${matching}`,
    ...answer.advice.filter(({ option }) => option).map(({ cause }) => element("div", { className: "hint" }, cause)),
  );
}

async function setUp(card, form) {
  const url = card.dataset.design;
  const { columns, rules, match } = await call("GET", `${url}/columns`);
  const [ruleList, matchList, counts, addMatch, aside] = ["rules", "matches", "counts", "add-match", "aside"].map((name) => form.querySelector(`[data-${name}]`));
  const named = (name) => columns.find((column) => column.name === name) ?? { name };

  const [site, sites] = [columns.find(({ role }) => role === "site"), aside.querySelector("select")];
  const onSites = rules.findLast(({ column }) => column === site?.name);
  const asideRule = onSites?.operator === "!=" && Object.hasOwn(site.levels, onSites.values[0]) ? onSites : null;
  if (site) {
    const largestFirst = Object.entries(site.levels).sort((a, b) => b[1] - a[1]);
    sites.append(element("option", { value: "" }, "None"), ...largestFirst.map(([value, n]) => element("option", { value }, `${value} (${n})`)));
    sites.value = asideRule?.values[0] ?? "";
    aside.hidden = false;
  }
  ruleList.append(...rules.filter((rule) => rule !== asideRule).map((rule) => ruleRow(columns, rule)));
  matchList.append(...match.map(({ column, caliper }) => matchRow(named(column), caliper)));
  offerColumns(addMatch, columns.filter(({ role }) => role !== "label" && role !== "site"), "Add a column…");

  const complete = () => [...ruleList.children].filter((row) => row.text());
  const wanted = () => ({
    where: [...complete().map((row) => row.text()), ...(sites.value ? [ruleText(site.name, "not in", [sites.value])] : [])],
    match: [...matchList.children].map((row) => row.text()),
  });

  let latest = 0;
  async function update() {
    const turn = ++latest;
    counts.ariaBusy = "true";
    await pause(TYPING_MILLISECONDS);
    if (turn !== latest) return;
    const answer = await call("POST", `${url}/preview`, wanted()).catch((error) => error);
    if (turn !== latest) return;
    for (const row of [...ruleList.children, ...matchList.children]) row.count.textContent = "";
    counts.classList.toggle("warning", answer instanceof Error);
    if (answer instanceof Error) counts.textContent = answer.message;
    else showCounts(counts, answer, complete(), [...matchList.children]);
    counts.ariaBusy = "false";
  }

  form.querySelector("[data-add-rule]").addEventListener("click", () => {
    ruleList.append(ruleRow(columns));
    ruleList.lastChild.firstChild.focus();
  });
  addMatch.addEventListener("input", () => {
    const name = addMatch.value;
    if (name && ![...matchList.children].some((row) => row.column === name)) matchList.append(matchRow(named(name)));
    addMatch.value = "";
  });
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form, async () => {
      if (complete().length < ruleList.children.length) throw new Error("A rule is not finished. Complete it, or remove it.");
      const options = wanted();
      const { where } = await call("POST", `${url}/preview`, options);
      await change(url, { ...options, where }, event.submitter?.hasAttribute("data-as-new"));
    });
  });
  form.hidden = false;
  update();
}

const card = document.querySelector("[data-design]:has([data-rules])");
if (card) {
  const start = () => attempt(card, () => setUp(card, card.querySelector("form")));
  if (card.open) start();
  else card.addEventListener("toggle", start, { once: true });
}
