// One choice of features drives every picture and table. The address holds the whole state.

import { attempt, call } from "elmscreen/api.js";
import { plots, redraw } from "elmscreen/plots.js";
import { sceneOf, unpack } from "elmscreen/scene.js";
import { FORMATS, fillTable, onSort } from "elmscreen/tables.js";

function explore(root) {
  const scene = sceneOf(root);
  const { columns, all, index, weight, a, b } = scene;
  const masks = unpack(scene.masks);
  const sets = Object.fromEntries(Object.entries(scene.sets).map(([name, packed]) => [name, [...unpack(packed)]]));
  const keys = new Set(sets.key);
  const state = new URLSearchParams(location.search);
  const control = (name) => root.querySelector(`[name=${name}]`);
  const whole = (name, most) => (/^\d+$/.test(state.get(name)) && state.get(name) <= most ? Number(state.get(name)) : null);

  function featureCell(place, key) {
    if (key === "rank") return place + 1;
    if (key === "name") return scene.nameOf(place);
    if (key === "region") return scene.fileNameOf(place);
    if (key === "key") return keys.has(place) ? "yes" : "";
    return key === "direction" ? scene.directions[columns.direction[place]] : columns[key]?.[place];
  }

  function change(values) {
    for (const [name, value] of Object.entries(values)) {
      if (value === null || value === "") state.delete(name);
      else state.set(name, value);
    }
    try {
      history.replaceState(null, "", (state.size ? `?${state}` : location.pathname) + location.hash);
    } catch {
      // Safari limits how often, and some browsers refuse for a file.
    }
  }

  const lists = Object.fromEntries([...root.querySelectorAll("[data-list]")].map((list) => [list.dataset.list, list]));
  const sortOf = (name) => state.get(`sort_${name}`) ?? "";
  function showTables() {
    const how = (name, pick) => ({ sort: sortOf(name), query: state.get("q") ?? "", choose: (item) => choose(pick(item)) });
    fillTable(lists.features, scene.shown, featureCell, how("features", (place) => place));
    if (lists.regions) fillTable(lists.regions, scene.regionSums, (row, key) => row[key], how("regions", (row) => `r${row.index}`));
    stateFilter();
  }

  const chosenSet = () => (Object.hasOwn(sets, state.get("show")) ? state.get("show") : keys.size ? "key" : "top");

  function showControls(least, round) {
    const bySet = !scene.byWeight;
    const count = `${scene.shown.length.toLocaleString("en")} ${scene.shown.length === 1 ? "feature" : "features"}`;
    control("show").value = bySet ? chosenSet() : "";
    root.querySelector("output").textContent = bySet
      ? `${count}: ${control("show").selectedOptions[0].dataset.says}`
      : `${round ? `Round ${round} kept` : `${least} or more:`} ${count}, unconfirmed`;
    control("min").value = least ?? weight[scene.n_screened - 1];
    if (document.activeElement !== control("round")) control("round").value = round || "";
    const rows = [...root.querySelectorAll("[data-min]")];
    const gap = (row) => (least === null ? Number(row.dataset.min !== "key") : row.dataset.min === "key" ? Infinity : Math.abs(row.dataset.min - least));
    const nearest = scene.round || (bySet && chosenSet() !== "top") ? null : rows.toSorted((first, second) => gap(first) - gap(second))[0];
    for (const row of rows) row.ariaCurrent = row === nearest ? "true" : null;
  }

  // The controls are not printed, so the page says in words what they have chosen.
  function stateFilter() {
    const search = state.get("q") ? ` The tables hold only matches of “${state.get("q")}”.` : "";
    root.querySelector("[data-filter]").textContent = `Shown here: ${root.querySelector("output").textContent}.${search}`;
  }

  function show() {
    const [least, round] = [whole("min", weight[0]), whole("round", scene.mask_ends.length - 1)];
    const view = round ? `round${round}` : least === null ? chosenSet() : `weight${least}`;
    if (round) scene.show(view, [...masks.subarray(scene.mask_ends[round - 1], scene.mask_ends[round])]);
    else scene.show(view, least === null ? sets[view] : all.filter((place) => weight[place] >= least));
    scene.byLobe = state.get("order") !== "atlas";
    const next = document.querySelector(".parts a[href*='/manuscript']");
    if (next) next.search = `show=${view}`;
    showControls(least, round);
    showTables();
    redraw(scene.plots);
  }

  const dialog = root.querySelector("dialog");
  const values = plots.find((plot) => dialog.contains(plot.box));
  // `what` is a feature, or "r" and a region's number. A region of measures stands for its best.
  function choose(what) {
    let region = typeof what === "string" ? Number(what.slice(1)) : null;
    let place = what;
    if (region !== null && !all.some((edge) => b[edge] >= 0 && (a[edge] === region || b[edge] === region))) {
      [place, region] = [a.indexOf(region), null];
    }
    const query = region === null ? { feature: index[place] } : { region };
    change({ feature: null, region: null, ...query });
    const cell = (key) => FORMATS[key](featureCell(place, key));
    dialog.querySelector("h2").textContent = region === null ? scene.nameOf(place) : scene.regions[region].label;
    dialog.querySelector("p").textContent =
      region === null
        ? `${scene.fileNameOf(place)}: rank ${place + 1}, weight ${weight[place]}, chosen in ${cell("selection_frequency")} of the folds. ` +
          `Effect size ${cell("effect_size")}. ${featureCell(place, "direction") ?? "No difference"}.` +
          (columns.p_fwer ? ` Family-wise p ${cell("p_fwer")}.` : "")
        : `${scene.regionSums.find((sum) => sum.index === region)?.count ?? 0} of its features are shown.`;
    if (!dialog.open) dialog.showModal();
    if (!values) return;
    Plotly.purge(values.canvas);
    values.base = null;
    attempt(values.box, async () => {
      const asked = (values.asked = call("GET", `${root.dataset.values}?${new URLSearchParams(query)}`));
      const figure = await asked;
      if (asked === values.asked) redraw([Object.assign(values, { base: figure })]);
    });
  }

  for (const plot of scene.plots) {
    plot.onPoint = ({ customdata: what }) => plot.base.layout.meta.view !== "thresholds" && (what ?? null) !== null && choose(what);
  }
  const on = (name, event, values, then = show) =>
    control(name)?.addEventListener(event, ({ target }) => (change(values(target)), then()));
  on("min", "input", ({ value }) => ({ min: value, round: null }));
  on("round", "input", ({ value }) => ({ round: value }));
  on("show", "change", ({ value }) => ({ show: value, min: null, round: null }));
  on("order", "change", ({ checked }) => ({ order: checked ? null : "atlas" }));
  on("q", "input", ({ value }) => ({ q: value }), showTables);
  for (const [name, list] of Object.entries(lists)) {
    onSort(list, () => sortOf(name), (sort) => (change({ [`sort_${name}`]: sort }), showTables()));
  }
  root.querySelector(".controls").onsubmit = (event) => event.preventDefault();
  dialog.onclose = () => change({ feature: null, region: null });

  control("q").value = state.get("q") ?? "";
  if (control("order")) control("order").checked = state.get("order") !== "atlas";
  show();
  const [feature, region] = [whole("feature", all.length - 1), whole("region", scene.regions.length - 1)];
  if (feature !== null || region !== null) choose(feature === null ? `r${region}` : index.indexOf(feature));
}

for (const root of document.querySelectorAll("[data-explorer]")) explore(root);

// The picture that a result opens on. A click in it leads to that feature among the findings.
for (const root of document.querySelectorAll("[data-glance]")) {
  const scene = sceneOf(root);
  scene.show("key", scene.all);
  for (const plot of scene.plots) {
    plot.onPoint = ({ customdata: what }) => {
      const query = typeof what === "string" ? `region=${what.slice(1)}` : `feature=${scene.index[what]}`;
      if (root.dataset.glance && (what ?? null) !== null) location.assign(`${root.dataset.glance}?${query}`);
    };
  }
  redraw(scene.plots);
}
