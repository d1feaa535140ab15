// Puts the features that are shown into the figures of elmscreen/reporting/figures/weights.py.
// A feature is its place in rank order. A point's customdata says what a click on it chooses.

// With more regions, a matrix that is ordered by network names the networks.
const MOST_NAMED = 30;

// Plotly reads some HTML in labels; users' names must stay text.
const plain = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const withRole = (figure, role) => figure.data.filter((trace) => trace.meta?.role === role);
const band = (weight, top, n) => Math.max(0, Math.min(n - 1, Math.ceil((n * weight) / top) - 1));
export const short = (value) => Number(value.toPrecision(3));
const zeros = (rows, columns) => rows.map(() => Array(columns.length).fill(null));

function setPoints(trace, points) {
  ["x", "y", "z"].slice(0, trace.type === "scatter3d" ? 3 : 2).forEach((axis, n) => {
    trace[axis] = points.map((point) => point?.[n] ?? null);
  });
}

const describe = (scene, feature) =>
  `${plain(scene.nameOf(feature))}<br>effect size ${short(scene.effect_size[feature])}, weight ${scene.weight[feature]}`;

function colourAt({ colorscale: stops }, shade) {
  const next = Math.max(1, stops.findIndex(([at]) => at >= Math.min(shade, 1)));
  const [[from, first], [to, second]] = [stops[next - 1], stops[next]];
  const share = (shade - from) / (to - from);
  const channel = (colour, n) => parseInt(colour.slice(n, n + 2), 16);
  return `rgb(${[1, 3, 5].map((n) => Math.round((1 - share) * channel(first, n) + share * channel(second, n)))})`;
}

function matrix({ data: [trace], layout }, scene, colouring) {
  const order = layout.meta[scene.byLobe ? "lobe" : "atlas"];
  const place = new Map(order.map((region, index) => [region, index]));
  trace.x = trace.y = order.map((region) => plain(scene.regions[region].label));
  Object.assign(trace, colouring, { z: zeros(order, order), customdata: zeros(order, order), text: zeros(order, order) });
  for (const feature of scene.edges) {
    const [a, b] = [place.get(scene.a[feature]), place.get(scene.b[feature])];
    trace.z[a][b] = trace.z[b][a] = scene.shadeOf(feature);
    trace.text[a][b] = trace.text[b][a] = describe(scene, feature);
    trace.customdata[a][b] = trace.customdata[b][a] = feature;
  }
  if (!scene.byLobe) return;
  const lobe = (index) => scene.regions[order[index]].lobe;
  const line = { color: layout.template.layout.xaxis.gridcolor, width: 1 };
  const starts = [...order.keys()].filter((index) => index && lobe(index) !== lobe(index - 1));
  layout.shapes = starts.flatMap((index) => [
    { type: "line", line, x0: index - 0.5, x1: index - 0.5, y0: -0.5, y1: order.length - 0.5 },
    { type: "line", line, y0: index - 0.5, y1: index - 0.5, x0: -0.5, x1: order.length - 0.5 },
  ]);
  if (!starts.length || order.length <= MOST_NAMED) return;
  const tickvals = [0, ...starts].map((start, n) => (start + (starts[n] ?? order.length) - 1) / 2);
  const ticktext = [0, ...starts].map((start) => plain(scene.regions[order[start]].network));
  for (const axis of [layout.xaxis, layout.yaxis]) Object.assign(axis, { tickvals, ticktext });
}

function lobes({ data: [trace], layout: { meta } }, scene) {
  const byMeasure = meta.measures.length > 0;
  const row = (region) => meta.lobes.indexOf(scene.regions[region].network);
  const sums = (features, valueOf) => {
    const cells = zeros(meta.lobes, byMeasure ? meta.measures : meta.lobes);
    for (const feature of features) {
      if ((byMeasure ? scene.a : scene.b)[feature] < 0) continue;
      const a = row(scene.a[feature]);
      const b = byMeasure ? meta.measures.indexOf(scene.measureOf(feature)) : row(scene.b[feature]);
      if (b < 0) continue;
      cells[a][b] += valueOf(feature);
      if (!byMeasure) cells[b][a] = cells[a][b];
    }
    return cells;
  };
  const sizes = sums(scene.all, () => 1);
  trace.z = sums(scene.shown, scene.weightOf).map((cells, a) => cells.map((sum, b) => (sum === null ? null : short(sum / sizes[a][b]))));
}

function bars({ data, layout }, scene) {
  const { of, most } = layout.meta;
  const value = (item) => (scene.byWeight ? scene.weight[item] : short(scene.effect_size[item]));
  const rows =
    of === "features"
      ? scene.shown.slice(0, most).map((item) => [scene.nameOf(item), value(item), item, scene.side[item]])
      : scene.regionSums.slice(0, most).map((item) => [item.name, item.weight, `r${item.index}`, 0]);
  data.forEach((trace, side) => {
    const ofSide = rows.filter((row) => row[3] === side);
    trace.y = ofSide.map((row) => rows.indexOf(row));
    trace.x = ofSide.map((row) => row[1]);
    trace.customdata = ofSide.map((row) => row[2]);
    trace.hovertext = ofSide.map(([name]) => plain(name));
  });
  if (of === "features" && scene.byWeight) layout.xaxis.title.text = "Weight";
  const longest = innerWidth < 600 ? 24 : 48;
  Object.assign(layout.yaxis, { tickvals: [...rows.keys()], range: [rows.length - 0.5, -0.5] });
  layout.yaxis.ticktext = rows.map(([name]) => `${plain(name.length > longest ? `${name.slice(0, longest - 1)}…` : name)} `);
}

// A straight line, or one that bends towards the middle of the circle.
function path(from, to, curved) {
  const steps = curved ? 12 : 2;
  const pull = curved ? 0.9 * (1 - Math.hypot(from[0] - to[0], from[1] - to[1]) / 2) : 1;
  return Array.from({ length: steps + 1 }, (_, step) => {
    const t = step / steps;
    return from.map((start, n) => (1 - t) ** 2 * start + t * (1 - t) * pull * (start + to[n]) + t ** 2 * to[n]);
  });
}

function network(figure, scene) {
  const { places, curved, most } = figure.layout.meta;
  const lines = places.flatMap((place) =>
    scene.edges
      .slice(0, most)
      .filter((feature) => place[scene.a[feature]] && place[scene.b[feature]])
      .map((feature) => ({ feature, points: path(place[scene.a[feature]], place[scene.b[feature]], curved) })),
  );
  for (const trace of withRole(figure, "edges")) {
    const item = lines.filter(
      ({ feature }) => scene.side[feature] === trace.meta.side && band(scene.weightOf(feature), scene.top, 3) === trace.meta.band,
    );
    // The gap at the start keeps an empty trace in the legend.
    setPoints(trace, [null, ...item.flatMap(({ points }) => [...points, null])]);
  }
  const [middle] = withRole(figure, "midpoints");
  setPoints(middle, lines.map(({ points }) => points[points.length >> 1]));
  middle.text = lines.map(({ feature }) => describe(scene, feature));
  middle.customdata = lines.map(({ feature }) => feature);

  const [nodes] = withRole(figure, "nodes");
  const sums = new Map(scene.regionSums.map((item) => [item.index, item.weight]));
  const scale = places.length > 1 && innerWidth < 600 ? 0.5 : 1;
  const heaviest = scene.regionSums[0]?.weight || 1;
  const all = places.flatMap((place) => Object.entries(place).map(([region, point]) => [Number(region), point]));
  setPoints(nodes, all.map(([, point]) => point));
  nodes.text = all.map(([region]) => `${plain(scene.regions[region].label)}<br>mean weight ${sums.get(region) ?? 0}`);
  nodes.customdata = all.map(([region]) => `r${region}`);
  nodes.marker.size = all.map(([region]) => scale * (2.5 + 9 * Math.sqrt((sums.get(region) ?? 0) / heaviest)));
}

function surface(figure, scene, colouring) {
  const { all, regions } = scene.surfaces[figure.layout.meta.surface];
  const outlines = (feature) => regions[scene.a[feature]] ?? [];
  const fits = (feature) => scene.measureOf(feature) === figure.layout.meta.measure && outlines(feature).length;
  const [ground, points] = figure.data;
  const fills = scene.shown.filter(fits).map((feature) => {
    const [x, y] = [0, 1].map((n) => outlines(feature).flatMap((outline) => [...outline[n], null]));
    return { ...ground, x, y, fillcolor: colourAt(colouring, scene.shadeOf(feature)), meta: { role: "fill" } };
  });
  figure.data = [Object.assign(ground, all), ...fills, points];
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  const parts = scene.all.filter(fits).flatMap((feature) => outlines(feature).map((outline) => [feature, outline.map(mean)]));
  setPoints(points, parts.map(([, centre]) => centre));
  points.customdata = parts.map(([feature]) => feature);
  points.text = parts.map(([feature]) => describe(scene, feature));
  Object.assign(points.marker, colouring, { color: parts.map(() => 0) });
}

function thresholds({ layout }, scene) {
  const count = Math.max(1, scene.shown.length);
  Object.assign(layout.shapes.at(-1), { x0: count, x1: count, visible: !scene.round });
}

export const VIEWS = { matrix, lobes, bars, network, surface, thresholds };
