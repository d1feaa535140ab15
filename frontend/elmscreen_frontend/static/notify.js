// Tells of the user's runs as they end, whichever page is open.

import { call, element, pause } from "./api.js";

const CHECK_MILLISECONDS = 5000;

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

const waiting = () => call("GET", "/api/v1/runs?waiting=true").then((runs) => runs.map((run) => run.id));

async function watch() {
  for (let ids = await waiting().catch(() => []); ids.length; ) {
    await pause(CHECK_MILLISECONDS);
    const now = await waiting().catch(() => ids);
    for (const id of ids.filter((id) => !now.includes(id) && location.pathname !== `/runs/${id}`)) {
      const run = await call("GET", `/api/v1/runs/${id}`).catch(() => null);
      if (!run || run.status === "cancelled") continue;
      notify(run);
      const link = element("a", { href: `/runs/${id}` }, "Open it");
      document.querySelector("main").prepend(element("p", { className: "notice toast", role: "status" }, `A run ${run.status}. `, link));
    }
    ids = now;
  }
}

watch();
