// Live progress of a run. The browser reconnects by itself if the stream drops.

function duration(seconds) {
  if (seconds < 55) return `${Math.max(5, Math.round(seconds / 5) * 5)} seconds`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 90) return minutes === 1 ? "1 minute" : `${minutes} minutes`;
  return `${(minutes / 60).toFixed(1)} hours`;
}

function describe(run) {
  if (run.status === "queued") return "Waiting for a worker. If this lasts, check that one is running.";
  const done = `${Math.floor(100 * run.progress)}% done`;
  return run.seconds_left === null
    ? `${done}; estimating the time left.`
    : `${done}; about ${duration(run.seconds_left)} left.`;
}

const panel = document.querySelector("[data-events]");
if (panel) {
  const line = panel.querySelector("[role=status]");
  const events = new EventSource(panel.dataset.events);
  events.onmessage = ({ data }) => {
    const run = JSON.parse(data);
    const ended = run.status !== "queued" && run.status !== "running";
    if (ended || run.has_result !== "hasResult" in panel.dataset) {
      events.close();
      location.reload();
      return;
    }
    panel.querySelector("progress").value = run.progress;
    line.textContent = describe(run);
    document.querySelector(".heading .badge")?.replaceChildren(run.status);
  };
  events.onerror = () => {
    line.textContent = "The connection to the server dropped. The run goes on; reconnecting.";
    // A refusal, such as a lapsed session or a proxy's error, is not retried by the browser.
    if (events.readyState === EventSource.CLOSED) setTimeout(() => location.reload(), 5000);
  };
}
