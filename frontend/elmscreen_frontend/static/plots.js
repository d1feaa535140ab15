// Draws the figures that the server put into the page, in the page's colours.
// The stand-alone report inlines this file, so it imports nothing.

const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
};

function draw(box, { data, layout }) {
  const colour = (name) => getComputedStyle(box).getPropertyValue(name);
  const axis = { gridcolor: colour("--line"), zerolinecolor: colour("--line") };
  const theme = {
    font: { color: colour("--text"), family: "system-ui, sans-serif" },
    paper_bgcolor: colour("--card"),
    plot_bgcolor: colour("--card"),
    xaxis: axis,
    yaxis: axis,
  };
  return Plotly.react(box, data, { ...layout, template: { layout: theme } }, CONFIG);
}

for (const box of document.querySelectorAll(".plot")) {
  const figure = JSON.parse(box.querySelector("script").textContent);
  await draw(box, figure);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(box, figure));
}
