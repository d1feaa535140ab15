// Keeps a page up to date, says when it has lost contact with the server, and recovers.

import { localTime, pause } from "./api.js";

const CHECK_MILLISECONDS = 3000;
const PATIENCE_MILLISECONDS = 10000;

const banner = document.querySelector("[data-contact]");
const troubles = new Map();
let lastContact = Date.now();

// Each source of news reports its trouble, or none. The banner stays while any has one.
function report(source, trouble) {
  if (trouble) troubles.set(source, trouble);
  else troubles.delete(source);
  if (!troubles.size) lastContact = Date.now();
  const [first] = troubles.values();
  const text = first ? `${first} This page is as of ${new Date(lastContact).toLocaleTimeString()}.` : "";
  banner.hidden = !first;
  if (banner.textContent !== text) banner.textContent = text;
}

const NO_CONTACT = "There is no contact with the server; trying again. Runs do not depend on this page.";

function troubleOf(response) {
  if (!response || response.status >= 500) return NO_CONTACT;
  if (response.status === 401 || response.type === "opaqueredirect") return "You are signed out. Reload to sign in.";
  return response.ok ? null : "This has been deleted, or you may no longer see it.";
}

// The text at `url`, or null if there is trouble.
async function ask(url) {
  const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
  const response = await fetch(url, { signal, redirect: "manual" }).catch(() => null);
  const text = await response?.text().catch(() => null);
  const trouble = troubleOf(text === null ? null : response);
  report(url, trouble);
  return trouble ? null : text;
}

// Calls `onText` with each answer, until it returns true. A page that nobody sees asks nothing.
export async function poll(url, onText, { milliseconds = CHECK_MILLISECONDS, whileHidden = false } = {}) {
  for (let done = false; !done; ) {
    await pause(milliseconds);
    const text = document.hidden && !whileHidden ? null : await ask(url);
    done = text !== null && (await onText(text));
  }
}

// Calls `onState` with each state of the thing at `url`, until it returns true. Its event stream
// is quick, but falls silent without a sign; asking now and then tells why, and opens it again.
export function follow(url, onState) {
  let events;
  let done = false;
  const receive = (text) => {
    done ||= onState(JSON.parse(text));
    if (done) events.close();
    return done;
  };
  const listen = () => {
    events = new EventSource(`${url}/events`);
    events.onmessage = ({ data }) => receive(data);
  };
  listen();
  poll(url, (text) => {
    if (!receive(text) && events.readyState === EventSource.CLOSED) listen();
    return done;
  }, { milliseconds: 5000 });
}

// Times go into the reader's zone, and each cell of a list learns its column's title, for phones.
export function localise(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = localTime(time.dateTime);
  for (const table of root.querySelectorAll(".list > table")) {
    const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    for (const row of table.tBodies[0].rows) {
      for (const cell of row.cells) if (cell.cellIndex && titles[cell.cellIndex]) cell.dataset.title = titles[cell.cellIndex];
    }
  }
}

const keyOf = (node) => `${node.nodeName} ${node.id ?? ""} ${node.dataset?.post ?? ""}`;
// What a script has added, such as a refusal or a one-time link, is not in the server's page.
const isAdded = (node) => node.dataset && "added" in node.dataset;

// Changes only what differs, so that focus, scrolling, ticks and typing stay.
function patch(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown.hasAttribute("data-busy") || shown.isEqualNode(fresh)) return;
  for (const { name } of [...shown.attributes]) if (!fresh.hasAttribute(name) && name !== "open") shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  const unmatched = Map.groupBy([...shown.childNodes].filter((node) => !isAdded(node)), keyOf);
  const pairs = [...fresh.childNodes].map((node) => [unmatched.get(keyOf(node))?.shift(), node]);
  for (const node of [...unmatched.values()].flat()) node.remove();
  let next = shown.firstChild;
  for (const [kept, node] of pairs) {
    if (kept === next) next = next.nextSibling;
    else shown.insertBefore(kept ?? node, next);
    if (kept) patch(kept, node);
  }
}

// Parts marked data-live follow the part of the same id in the page at `source`.
const parts = document.querySelectorAll("[data-live]");
const source = document.querySelector("[data-live-source]")?.dataset.liveSource ?? location.href;

function show(text) {
  const page = new DOMParser().parseFromString(text, "text/html");
  localise(page);
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    // A part whose value of data-live has changed stands for more than can be patched.
    if (fresh?.dataset.live !== part.dataset.live) return location.reload(), true;
    patch(part, fresh);
  }
  return false;
}

export async function refresh() {
  const text = parts.length ? await ask(source) : null;
  if (text !== null) show(text);
}

if (parts.length) {
  poll(source, show, { milliseconds: Number(document.querySelector("[data-live-every]")?.dataset.liveEvery ?? CHECK_MILLISECONDS) });
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
