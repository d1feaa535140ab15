// Tells of the user's runs as they end, whichever page is open.

import { call, element } from "./api.js";
import { poll } from "./live.js";

const WAITING = "/api/v1/runs?waiting=true";

export function notify(run) {
  if (run.status === "cancelled" || !document.hidden || window.Notification?.permission !== "granted") return;
  try {
    // The tag makes several tabs show one notification.
    const shown = new Notification(`ELMscreen: your run ${run.status}`, { tag: run.id });
    shown.onclick = () => window.open(`/runs/${run.id}`);
  } catch {
    // Phones allow it only from a service worker.
  }
}

async function announce(id) {
  const run = await call("GET", `/api/v1/runs/${id}`).catch(() => null);
  if (!run || run.status === "cancelled") return;
  notify(run);
  const link = element("a", { href: `/runs/${id}` }, "Open it");
  document.querySelector("main").prepend(element("p", { className: "notice toast", role: "status" }, `A run ${run.status}. `, link));
}

function watch(waiting) {
  const onText = (text) => {
    const now = JSON.parse(text);
    for (const { id } of waiting) {
      if (!now.some((run) => run.id === id) && location.pathname !== `/runs/${id}`) announce(id);
    }
    waiting = now;
    return !now.length;
  };
  if (waiting.length) poll(WAITING, onText, { milliseconds: 5000, whileHidden: true });
}

call("GET", WAITING).then(watch, () => {});
