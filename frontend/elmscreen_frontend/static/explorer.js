// One choice of features drives every picture and table. The address holds the whole state.

import { attempt, call } from "elmscreen/api.js";
import { plots, redraw } from "elmscreen/plots.js";
import { bytesOf } from "elmscreen/save.js";
import { FORMATS, fillTable, onSort } from "elmscreen/tables.js";
import { VIEWS, short } from "elmscreen/views.js";

function explore(root) {
  const data = JSON.parse(root.querySelector(":scope > script").textContent);
  const unpack = ([kind, base64]) => new globalThis[`${kind}Array`](bytesOf(base64).buffer);
  const columns = Object.fromEntries(Object.entries(data.columns).map(([name, packed]) => [name, unpack(packed)]));
  const masks = unpack(data.masks);
  const sets = Object.fromEntries(Object.entries(data.sets).map(([name, packed]) => [name, [...unpack(packed)]]));
  const keys = new Set(sets.key);
  const { index, weight, a, b } = columns;
  const all = [...index.keys()];
  const state = new URLSearchParams(location.search);
  const control = (name) => root.querySelector(`[name=${name}]`);
  const whole = (name, most) => (/^\d+$/.test(state.get(name)) && state.get(name) <= most ? Number(state.get(name)) : null);

  const scene = {
    ...data,
    ...columns,
    all,
    nameOf: (place) => data.names[index[place]] ?? `${data.regions[a[place]].region} – ${data.regions[b[place]].region}`,
    measureOf: (place) => data.measures[index[place]],
    weightOf: (place) => (scene.round ? 1 : weight[place]),
    sideOf: (place) => Number(data.signed && columns.effect_size[place] < 0),
  };

  function featureCell(place, key) {
    if (key === "rank") return place + 1;
    if (key === "name") return scene.nameOf(place);
    if (key === "key") return keys.has(place) ? "yes" : "";
    return key === "direction" ? data.directions[columns.direction[place]] : columns[key]?.[place];
  }

  const regionSizes = data.regions.map(() => 0);
  for (const ends of [a, b]) for (const region of ends) if (region >= 0) regionSizes[region] += 1;

  // A region's weight is the mean over all its features, of which those not shown count as 0.
  function regionSums() {
    const sums = data.regions.map((region) => ({ ...region, name: region.region, count: 0, weight: 0 }));
    for (const place of scene.shown) {
      for (const sum of [sums[a[place]], sums[b[place]]]) {
        if (sum) [sum.count, sum.weight] = [sum.count + 1, sum.weight + scene.weightOf(place)];
      }
    }
    for (const sum of sums) sum.weight = short(sum.weight / (regionSizes[sum.index] || 1));
    return sums.filter((sum) => sum.count).sort((first, second) => second.weight - first.weight);
  }

  function change(values) {
    for (const [name, value] of Object.entries(values)) {
      if (value === null || value === "") state.delete(name);
      else state.set(name, value);
    }
    try {
      history.replaceState(null, "", state.size ? `?${state}` : location.pathname);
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
  }

  const chosenSet = () => (Object.hasOwn(sets, state.get("show")) ? state.get("show") : keys.size ? "key" : "top");

  function showControls(least) {
    const bySet = !scene.round && least === null;
    const count = `${scene.shown.length.toLocaleString("en")} ${scene.shown.length === 1 ? "feature" : "features"}`;
    control("show").value = bySet ? chosenSet() : "";
    root.querySelector("output").textContent = bySet
      ? `${count}: ${control("show").selectedOptions[0].dataset.says}`
      : `${scene.round ? `Round ${scene.round} kept` : `${least} or more:`} ${count}, unconfirmed`;
    control("min").value = least ?? weight[data.n_screened - 1];
    if (document.activeElement !== control("round")) control("round").value = scene.round || "";
    const rows = [...root.querySelectorAll("[data-min]")];
    const gap = (row) => (least === null ? Number(row.dataset.min !== "key") : row.dataset.min === "key" ? Infinity : Math.abs(row.dataset.min - least));
    const nearest = scene.round || (bySet && chosenSet() !== "top") ? null : rows.toSorted((first, second) => gap(first) - gap(second))[0];
    for (const row of rows) row.ariaCurrent = row === nearest ? "true" : null;
  }

  const driven = plots.filter((plot) => plot.base?.layout.meta?.view);
  function show() {
    const least = whole("min", weight[0]);
    scene.round = whole("round", data.mask_ends.length - 1);
    if (scene.round) scene.shown = [...masks.subarray(data.mask_ends[scene.round - 1], data.mask_ends[scene.round])];
    else scene.shown = least === null ? sets[chosenSet()] : all.filter((place) => weight[place] >= least);
    scene.edges = scene.shown.filter((place) => b[place] >= 0);
    scene.top = scene.round ? 1 : Math.max(1, weight[0]);
    scene.byLobe = state.get("order") === "lobe";
    scene.regionSums = regionSums();
    showControls(least);
    showTables();
    redraw(driven);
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
    dialog.querySelector("h2").textContent = region === null ? scene.nameOf(place) : data.regions[region].region;
    dialog.querySelector("p").textContent =
      region === null
        ? `Rank ${place + 1}, weight ${weight[place]}, chosen in ${cell("selection_frequency")} of the folds. ` +
          `Effect size ${cell("effect_size")}, ${featureCell(place, "direction") ?? "no difference"}.` +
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

  for (const plot of driven) {
    plot.fill = (figure) => VIEWS[figure.layout.meta.view](figure, scene);
    plot.onPoint = ({ customdata: what }) => plot.base.layout.meta.view !== "thresholds" && (what ?? null) !== null && choose(what);
  }
  const on = (name, event, values, then = show) =>
    control(name)?.addEventListener(event, ({ target }) => (change(values(target)), then()));
  on("min", "input", ({ value }) => ({ min: value, round: null }));
  on("round", "input", ({ value }) => ({ round: value }));
  on("show", "change", ({ value }) => ({ show: value, min: null, round: null }));
  on("order", "change", ({ checked }) => ({ order: checked ? "lobe" : null }));
  on("q", "input", ({ value }) => ({ q: value }), showTables);
  for (const [name, list] of Object.entries(lists)) {
    onSort(list, () => sortOf(name), (sort) => (change({ [`sort_${name}`]: sort }), showTables()));
  }
  root.querySelector(".controls").onsubmit = (event) => event.preventDefault();
  dialog.onclose = () => change({ feature: null, region: null });

  control("q").value = state.get("q") ?? "";
  if (control("order")) control("order").checked = state.get("order") === "lobe";
  show();
  const [feature, region] = [whole("feature", all.length - 1), whole("region", data.regions.length - 1)];
  if (feature !== null || region !== null) choose(feature === null ? `r${region}` : index.indexOf(feature));
}

for (const root of document.querySelectorAll("[data-explorer]")) explore(root);
