// The manuscript and its figures, for the chosen features. The server takes seconds to draw one.

import { attempt } from "elmscreen/api.js";
import { fetchAndSave } from "elmscreen/save.js";

const form = document.querySelector("[data-manuscript]");
const { show } = form.elements;
const preview = form.querySelector("img");
const query = () => new URLSearchParams(new FormData(form));

// A view by weight or round comes from the findings, and is none of the named ones.
const asked = new URLSearchParams(location.search).get("show");
const [, kind, number] = asked?.match(/^(weight|round)(\d+)$/) ?? [];
if (kind) show.add(new Option(kind === "round" ? `Kept by round ${number}` : `Weight ${number} or more`, asked));
if ([...show.options].some(({ value }) => value === asked)) show.value = asked;

form.onchange = () => (preview.src = `${preview.dataset.src}?${query()}`);
form.onchange();
form.onsubmit = (event) => {
  event.preventDefault();
  attempt(event.submitter.closest("td, p"), () => fetchAndSave(`${event.submitter.formAction}?${query()}`));
};
