// Puts the features that are shown into the figures of elmscreen/reporting/figures/weights.py.
// A feature is its place in rank order. A point's customdata says what a click on it chooses.

const MOST_LINES = 500;
const MOST_BARS = 20;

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

function matrix({ data: [trace], layout }, scene) {
  const order = layout.meta[scene.byLobe ? "lobe" : "atlas"];
  const place = new Map(order.map((region, index) => [region, index]));
  trace.x = trace.y = order.map((region) => plain(scene.regions[region].region));
  [trace.z, trace.customdata, trace.zmax] = [zeros(order, order), zeros(order, order), scene.top];
  for (const feature of scene.edges) {
    const [a, b] = [place.get(scene.a[feature]), place.get(scene.b[feature])];
    trace.z[a][b] = trace.z[b][a] = scene.weightOf(feature);
    trace.customdata[a][b] = trace.customdata[b][a] = feature;
  }
  if (!scene.byLobe) return;
  const lobe = (index) => scene.regions[order[index]].lobe;
  const line = { color: layout.template.layout.xaxis.gridcolor, width: 1 };
  layout.shapes = [...order.keys()]
    .filter((index) => index && lobe(index) !== lobe(index - 1))
    .flatMap((index) => [
      { type: "line", line, x0: index - 0.5, x1: index - 0.5, y0: -0.5, y1: order.length - 0.5 },
      { type: "line", line, y0: index - 0.5, y1: index - 0.5, x0: -0.5, x1: order.length - 0.5 },
    ]);
}

function lobes({ data: [trace], layout: { meta } }, scene) {
  const byMeasure = meta.measures.length > 0;
  const row = (region) => meta.lobes.indexOf(scene.regions[region].lobe || "Other");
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

function bars({ data: [trace], layout }, scene) {
  const rows =
    layout.meta.of === "features"
      ? scene.shown.slice(0, MOST_BARS).map((item) => [scene.nameOf(item), scene.weightOf(item), item])
      : scene.regionSums.slice(0, MOST_BARS).map((item) => [item.name, item.weight, `r${item.index}`]);
  trace.y = rows.map(([name]) => plain(name));
  trace.x = rows.map((item) => item[1]);
  trace.customdata = rows.map((item) => item[2]);
  const most = innerWidth < 600 ? 24 : 44;
  layout.yaxis.tickvals = trace.y;
  layout.yaxis.ticktext = rows.map(([name]) => `${plain(name.length > most ? `${name.slice(0, most - 1)}…` : name)} `);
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
  const { places, curved } = figure.layout.meta;
  const lines = places.flatMap((place) =>
    scene.edges
      .slice(0, MOST_LINES)
      .filter((feature) => place[scene.a[feature]] && place[scene.b[feature]])
      .map((feature) => ({ feature, points: path(place[scene.a[feature]], place[scene.b[feature]], curved) })),
  );
  for (const trace of withRole(figure, "edges")) {
    const item = lines.filter(
      ({ feature }) => scene.sideOf(feature) === trace.meta.side && band(scene.weightOf(feature), scene.top, 3) === trace.meta.band,
    );
    // The gap at the start keeps an empty trace in the legend.
    setPoints(trace, [null, ...item.flatMap(({ points }) => [...points, null])]);
  }
  const [middle] = withRole(figure, "midpoints");
  setPoints(middle, lines.map(({ points }) => points[points.length >> 1]));
  middle.text = lines.map(({ feature }) => `${plain(scene.nameOf(feature))}<br>weight ${scene.weightOf(feature)}`);
  middle.customdata = lines.map(({ feature }) => feature);

  const [nodes] = withRole(figure, "nodes");
  const sums = new Map(scene.regionSums.map((item) => [item.index, item.weight]));
  const scale = places.length > 1 && innerWidth < 600 ? 0.5 : 1;
  const heaviest = scene.regionSums[0]?.weight || 1;
  const all = places.flatMap((place) => Object.entries(place).map(([region, point]) => [Number(region), point]));
  setPoints(nodes, all.map(([, point]) => point));
  nodes.text = all.map(([region]) => `${plain(scene.regions[region].region)}<br>mean weight ${sums.get(region) ?? 0}`);
  nodes.customdata = all.map(([region]) => `r${region}`);
  nodes.marker.size = all.map(([region]) => scale * (2.5 + 9 * Math.sqrt((sums.get(region) ?? 0) / heaviest)));
}

function cortex(figure, scene) {
  const outlines = (feature) => scene.cortex.regions[scene.a[feature]] ?? [];
  const fits = (feature) => scene.measureOf(feature) === figure.layout.meta.measure;
  const shown = new Set(scene.shown.filter(fits));
  Object.assign(withRole(figure, "all")[0], scene.cortex.all);
  const bands = withRole(figure, "band");
  for (const trace of bands) {
    const item = [...shown].filter((feature) => band(scene.weightOf(feature), scene.top, bands.length) === trace.meta.band);
    ["x", "y"].forEach((axis, n) => (trace[axis] = item.flatMap(outlines).flatMap((outline) => [...outline[n], null])));
  }
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  const parts = scene.all.filter(fits).flatMap((feature) => outlines(feature).map((outline) => [feature, outline.map(mean)]));
  const [points] = withRole(figure, "points");
  setPoints(points, parts.map(([, centre]) => centre));
  points.customdata = parts.map(([feature]) => feature);
  points.text = parts.map(([feature]) => `${plain(scene.nameOf(feature))}<br>weight ${scene.weight[feature]}`);
  Object.assign(points.marker, { color: parts.map(() => 0), cmax: scene.top });
}

function thresholds({ layout }, scene) {
  const count = Math.max(1, scene.shown.length);
  Object.assign(layout.shapes.at(-1), { x0: count, x1: count, visible: !scene.round });
}

export const VIEWS = { matrix, lobes, bars, network, cortex, thresholds };
