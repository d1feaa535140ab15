// Live progress of a run.

import { duration, element, localTime } from "./api.js";
import { follow } from "./live.js";
import { notify } from "./notify.js";

const find = (selector) => document.querySelector(selector);
const panel = find("[data-run]");
const title = document.title;

function describe(run) {
  const done = `${Math.floor(100 * run.progress)}% done`;
  if (run.waits_for) return `${done}.`;
  if (run.status === "queued") return "Waiting for a free worker.";
  return run.seconds_left === null
    ? `${done}; estimating the time left.`
    : `${done}; about ${duration(run.seconds_left)} left.`;
}

function showWeights(place, { n_rounds, features, weights }) {
  place.hidden = false;
  place.querySelector("span").textContent = `${n_rounds} ${n_rounds === 1 ? "round" : "rounds"}`;
  const rows = features.map((name, index) =>
    element("li", {}, element("span", {}, name), element("progress", { max: n_rounds, value: weights[index], ariaHidden: "true" }), `${weights[index]}`),
  );
  place.querySelector("ol").replaceChildren(...rows);
}

function show(run) {
  panel.querySelector("progress").value = run.progress;
  panel.querySelector("[role=status]").textContent = describe(run);
  Object.assign(find("[data-waits]"), { hidden: !run.waits_for, textContent: run.waits_for ?? "" });
  document.title = `${Math.floor(100 * run.progress)}% · ${title}`;
  find(".heading .badge")?.replaceChildren(run.status);
  const answer = run.log.filter((line) => line.is_answer).map((line) => line.text).join(" ");
  if (answer && find("[data-answer]")) {
    find("[data-answer]").hidden = false;
    find("[data-answer] p").textContent = answer;
  }
  const lines = run.log.filter((line) => !line.is_answer).map(({ at, text }) => element("li", {}, element("time", { dateTime: at }, localTime(at)), ` ${text}`));
  find("[data-log]").replaceChildren(...lines);
  if (run.weights_so_far && find("[data-weights]")) showWeights(find("[data-weights]"), run.weights_so_far);
}

if (panel) {
  follow(panel.dataset.run, (run) => {
    const ended = run.status !== "queued" && run.status !== "running";
    const needsNewPage = ended || run.has_result !== "hasResult" in panel.dataset;
    if (ended) notify(run);
    if (needsNewPage) location.reload();
    else show(run);
    return needsNewPage;
  });
  const ask = find("[data-notify]");
  ask.hidden = window.Notification?.permission !== "default";
  ask.onclick = () => Notification.requestPermission().then(() => (ask.hidden = true));
}
