// Draws the figures that the server put into the page: those in view first, in the page's colours.

import { attempt, element } from "elmscreen/api.js";
import { fetchAndSave, save } from "elmscreen/save.js";

const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
const AXIS = { gridcolor: "var(--line)", zerolinecolor: "var(--line)" };
const THEME = {
  font: { color: "var(--text)", family: "system-ui, sans-serif" },
  paper_bgcolor: "var(--card)",
  plot_bgcolor: "var(--card)",
  xaxis: AXIS,
  yaxis: AXIS,
};

// Saved and printed figures are light, whatever the screen.
const paper = document.body.appendChild(element("span", { className: "light" }));

function themed(value, place) {
  const style = getComputedStyle(place);
  return JSON.parse(JSON.stringify(value).replace(/"var\((--[\w-]+)\)"/g, (all, name) => JSON.stringify(style.getPropertyValue(name) || all.slice(1, -1))));
}

class Plot {
  stale = true;
  inView = false;
  // The explorer sets these.
  fill = () => {};
  onPoint = () => {};
  view = null;

  constructor(box) {
    this.box = box;
    this.canvas = box.querySelector(".canvas");
    this.base = JSON.parse(box.querySelector("script")?.textContent ?? "null");
    const { print, height } = this.base?.layout.meta ?? {};
    if (height) this.canvas.style.height = `${height}px`;
    // The site draws a result's figures for print. A report has no server, and saves what it shows.
    const figures = box.closest("[data-figures]")?.dataset.figures;
    this.printed = figures && print ? `${figures}/${print}` : null;
    const tools = element("div", { className: "tools" });
    for (const format of this.printed ? ["svg", "pdf", "png"] : ["svg", "png"]) {
      const button = element("button", { className: "link", ariaLabel: `Save as ${format.toUpperCase()}` }, format.toUpperCase());
      button.onclick = () => attempt(box, () => this.save(format));
      tools.append(button);
    }
    box.append(tools);
  }

  get is3d() {
    return Boolean(this.base?.layout.scene);
  }

  figure(place) {
    const { data, layout } = this.base;
    const figure = themed({ data, layout: { ...layout, uirevision: 1, template: { layout: THEME } } }, place);
    this.fill(figure, (value) => themed(value, place));
    return figure;
  }

  save(format) {
    if (this.printed) return fetchAndSave(`${this.printed}.${format}${this.view ? `?show=${this.view}` : ""}`);
    const figure = this.figure(paper);
    if (this.is3d && this.canvas.layout) figure.layout.scene.camera = this.canvas.layout.scene.camera;
    return save(figure, format, this.box.ariaLabel, this.canvas.getBoundingClientRect());
  }

  async draw(place = this.box) {
    this.stale = false;
    const first = !this.canvas.layout;
    const config = this.is3d ? { ...CONFIG, displayModeBar: false, scrollZoom: false } : CONFIG;
    await Plotly.react(this.canvas, { ...this.figure(place), config });
    if (first) this.canvas.on("plotly_click", ({ points }) => this.onPoint(points[0]));
    this.box.ariaBusy = "false";
  }
}

export const plots = [...document.querySelectorAll(".plot")].map((box) => new Plot(box));

let drawing = false;
async function drawStale() {
  if (drawing) return;
  drawing = true;
  try {
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve));
      const waiting = plots.filter((plot) => plot.stale && plot.base);
      const next = waiting.find((plot) => plot.inView);
      if (!next) return;
      await next.draw();
    }
  } finally {
    drawing = false;
  }
}

export function redraw(which = plots) {
  for (const plot of which) Object.assign(plot, { stale: true }).box.ariaBusy = "true";
  drawStale();
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) plots.find((plot) => plot.box === entry.target).inView = entry.isIntersecting;
    drawStale();
  },
  { rootMargin: "300px" },
);
for (const plot of plots) watcher.observe(plot.box);

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => redraw());
addEventListener("beforeprint", () => {
  document.body.classList.add("printing");
  for (const plot of plots) {
    if (plot.base && !plot.is3d && !plot.box.closest("dialog")) {
      Plotly.purge(plot.canvas);
      plot.draw(paper);
    }
  }
});
addEventListener("afterprint", () => {
  document.body.classList.remove("printing");
  for (const plot of plots) Plotly.purge(plot.canvas);
  redraw();
});
