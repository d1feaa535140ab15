// A result's features, unpacked from what elmscreen/reporting/figures/explorer.py put in the page.
// A feature is its place in rank order.

import { plots } from "elmscreen/plots.js";
import { bytesOf } from "elmscreen/save.js";
import { VIEWS, short } from "elmscreen/views.js";

export const unpack = ([kind, base64]) => new globalThis[`${kind}Array`](bytesOf(base64).buffer);

// The pictures inside `root` follow the scene: `show` says which features they hold.
export function sceneOf(root) {
  const data = JSON.parse(root.querySelector(":scope > script").textContent);
  const columns = Object.fromEntries(Object.entries(data.columns).map(([name, packed]) => [name, unpack(packed)]));
  const { index, weight, a, b } = columns;
  const regionSizes = data.regions.map(() => 0);
  for (const ends of [a, b]) for (const region of ends) if (region >= 0) regionSizes[region] += 1;

  // A region's weight is the mean over all its features, of which those not shown count as 0.
  function regionSums() {
    const sums = data.regions.map((region) => ({ ...region, name: region.label, lobe: region.network, count: 0, weight: 0 }));
    for (const place of scene.shown) {
      for (const sum of [sums[a[place]], sums[b[place]]]) {
        if (sum) [sum.count, sum.weight] = [sum.count + 1, sum.weight + scene.weightOf(place)];
      }
    }
    for (const sum of sums) sum.weight = short(sum.weight / (regionSizes[sum.index] || 1));
    return sums.filter((sum) => sum.count).sort((first, second) => second.weight - first.weight);
  }

  const scene = {
    ...data,
    ...columns,
    columns,
    all: [...index.keys()],
    plots: plots.filter((plot) => root.contains(plot.box) && plot.base?.layout.meta?.view),
    nameOf: (place) => data.names[index[place]] ?? `${data.regions[a[place]].label} – ${data.regions[b[place]].label}`,
    // As in features.csv.
    fileNameOf: (place) =>
      data.file_names[index[place]] ?? data.names[index[place]] ?? `${data.regions[a[place]].region}--${data.regions[b[place]].region}`,
    measureOf: (place) => data.measures[index[place]],
    weightOf: (place) => (scene.round ? 1 : weight[place]),
    // `view` is a name that the server knows too, such as key, weight3 or round1.
    show(view, shown) {
      const byWeight = /^(weight|round)/.test(view);
      Object.assign(scene, { shown, byWeight, round: view.startsWith("round") });
      scene.edges = shown.filter((place) => b[place] >= 0);
      scene.top = scene.round ? 1 : Math.max(1, weight[0]);
      scene.regionSums = regionSums();
      scene.shadeOf = (place) => (byWeight ? weight[place] / Math.max(1, weight[0]) : columns.shade[place]);
      for (const plot of scene.plots) plot.view = view;
    },
  };
  for (const plot of scene.plots) {
    plot.fill = (figure, themed) => {
      const colouring = themed(data.scales[scene.byWeight ? "weight" : "effect"]);
      VIEWS[figure.layout.meta.view](figure, scene, colouring);
    };
  }
  return scene;
}
