// What a run would take, as its form stands.

import { bodyOf, call, duration } from "./api.js";

const estimate = document.querySelector("[data-estimate]");
if (estimate) {
  const runForm = estimate.closest("form");
  let latest;
  const update = async () => {
    const asked = (latest = call("POST", "/api/v1/runs/estimate", bodyOf(runForm)).then(
      ({ seconds, memory, n_workers, device, n_analyses }) =>
        (n_analyses > 1 ? `The main analysis and ${n_analyses - 1} more. ` : "") +
        `About ${duration(seconds)} on ${device === "gpu" ? "a GPU" : n_workers > 1 ? `${n_workers} cores` : "one core"}, ` +
        `and ${(memory / 2 ** 30).toFixed(1)} GB of memory for each.${n_workers ? "" : " No worker is running yet."}`,
      (error) => error.message,
    ));
    const text = await asked;
    if (asked === latest) estimate.textContent = text;
  };
  runForm.addEventListener("input", update);
  update();
}
