// Uploads in small batches, so that a dropped connection loses no file that has arrived.

import { HEADERS, call, element, leaveFor, onSubmit, pause, refusalOfProxy } from "./api.js";

const BATCH_FILES = 200;
const BATCH_BYTES = 16 * 2 ** 20;
const MOST_LISTED = 200;
const RETRY_SECONDS = [1, 2, 4, 8, 15, 30, 30, 30];

const megabytes = (bytes) => `${(bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
const fileSize = (bytes) => (bytes < 2 ** 20 ? `${Math.ceil(bytes / 2 ** 10)} kB` : megabytes(bytes));
const count = (n) => `${n.toLocaleString("en")} ${n === 1 ? "file" : "files"}`;
const sizeOf = (items) => items.reduce((sum, { file }) => sum + file.size, 0);

async function* walk(entry) {
  if (entry.isFile) {
    yield [entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))];
    return;
  }
  const reader = entry.createReader();
  // Each call gives only the next hundred entries.
  for (let entries; (entries = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const child of entries) yield* walk(child);
  }
}

function* batches(items) {
  let batch = [];
  for (const item of items) {
    if (batch.length === BATCH_FILES || (batch.length && sizeOf([...batch, item]) > BATCH_BYTES)) {
      yield batch;
      batch = [];
    }
    batch.push(item);
  }
  if (batch.length) yield batch;
}

// Browsers offer this only over HTTPS and on localhost. Without it, every file is sent again.
async function sha256(file) {
  if (!crypto.subtle) return undefined;
  const digest = await crypto.subtle.digest("SHA-256", await file.arrayBuffer());
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// A file has arrived if its content has, under its path or one with more folders in front.
async function notYetArrived(items, arrived) {
  const sizes = new Set(arrived.map(({ size }) => size));
  const byDigest = Map.groupBy(arrived, (file) => file.sha256);
  const missing = [];
  for (const item of items) {
    const digest = sizes.has(item.file.size) && (await sha256(item.file).catch(() => undefined));
    if (!byDigest.get(digest)?.some(({ name }) => `/${name}`.endsWith(`/${item.name}`))) missing.push(item);
  }
  return missing;
}

// Resolves to false if trying again may help. Unlike fetch, this request reports its progress.
function send(url, number, batch, onProgress) {
  const body = new FormData();
  body.append("upload", number);
  for (const { field, name, file } of batch) body.append(field, file, name);
  const request = new XMLHttpRequest();
  request.open("POST", url);
  request.responseType = "json";
  for (const header of Object.entries(HEADERS)) request.setRequestHeader(...header);
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      const { status, response } = request;
      if (status === 0 || status >= 500) resolve(false);
      else if (status < 300) resolve(true);
      else reject(new Error(response?.detail ?? refusalOfProxy(status)));
    };
    request.send(body);
  });
}

class Upload {
  constructor(form) {
    this.form = form;
    this.rules = JSON.parse(form.dataset.rules);
    this.ignored = new RegExp(this.rules.ignored, "i");
    this.cohortId = form.dataset.upload;
    this.resuming = "resume" in form.dataset;
    this.chosen = new Map();
    this.nIgnored = 0;
    this.panel = form.querySelector("[data-progress]");
  }

  add(name, file) {
    const twin = this.chosen.get(name);
    if (this.ignored.test(name)) this.nIgnored += 1;
    // Different files of one name are both kept, and the reading says what to do about it.
    else if (twin && (twin.size !== file.size || twin.lastModified !== file.lastModified)) {
      this.chosen.set(`${this.chosen.size}/${name}`, file);
    } else this.chosen.set(name, file);
  }

  items() {
    return [...this.chosen].map(([name, file]) => ({ field: "files", name, file }));
  }

  showChosen() {
    const ignored = this.nIgnored ? `; ${count(this.nIgnored)} left out as not data` : "";
    const items = this.items();
    const cut = items.length > MOST_LISTED ? ` The first ${MOST_LISTED} are listed.` : "";
    const text = `${count(items.length)} chosen, ${fileSize(sizeOf(items))}${ignored}.${cut}`;
    this.form.querySelector("[data-chosen]").textContent = text;
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    const listed = items.sort((a, b) => compare(a.name, b.name)).slice(0, MOST_LISTED);
    const list = this.form.querySelector("[data-chosen-list]");
    list.hidden = !listed.length;
    list.replaceChildren(...listed.map((item) => this.row(item)));
  }

  row({ name, file }) {
    const remove = element("button", { type: "button", className: "link", ariaLabel: `Leave out ${name}` }, "Leave out");
    remove.onclick = () => {
      this.chosen.delete(name);
      this.showChosen();
    };
    return element("li", {}, element("span", {}, name), element("span", { className: "hint" }, fileSize(file.size)), remove);
  }

  show(share, text) {
    this.panel.hidden = false;
    this.panel.querySelector("progress").value = share;
    this.panel.querySelector("p").textContent = text;
  }

  async create(firstName) {
    const body = new FormData();
    const { name, atlas, labels } = this.form.elements;
    const top = firstName.split("/")[0];
    const loose = this.chosen.size > 1 && !firstName.includes("/");
    body.append("name", name.value || (loose ? `${top} and others` : top).slice(0, 200));
    body.append("options", JSON.stringify({ atlas: atlas.value }));
    body.append("read", "false");
    // After a cut, people choose their data again, but not the label table.
    for (const file of labels.files) body.append("labels", file);
    this.cohortId = (await call("POST", "/api/v1/cohorts", body)).id;
    // A reload now leads to the page that goes on with this upload.
    history.replaceState(null, "", `/cohorts/${this.cohortId}`);
  }

  async start() {
    let items = this.items();
    if (!this.cohortId && !items.length) throw new Error("Choose the data files first.");
    const { mostFiles, mostBytes } = this.rules;
    if (items.length > mostFiles || sizeOf(items) > mostBytes) {
      throw new Error(`A cohort can have at most ${count(mostFiles)} and ${megabytes(mostBytes)}.`);
    }
    const isNew = !this.cohortId;
    if (isNew) await this.create(items[0].name);
    const url = `/api/v1/cohorts/${this.cohortId}`;
    const arrived = await call("GET", `${url}/files`);
    const latest = arrived.reduce((most, { upload }) => Math.max(most, upload), 0);
    const goesOn = isNew || (this.resuming && arrived.some(({ name, upload }) => upload === latest && this.chosen.has(name)));
    if (this.resuming) items = await notYetArrived(items, arrived.filter(({ upload }) => upload === latest));
    this.resuming = true;
    const labels = [...(isNew ? [] : this.form.elements.labels.files)].map((file) => ({ field: "labels", name: file.name, file }));
    const regions = [...this.form.elements.regions.files].map((file) => ({ field: "files", name: file.name, file }));
    const others = items.filter(({ name }) => !regions.some((item) => item.name === name));
    await this.sendAll(`${url}/files`, goesOn ? latest : latest + 1, [...labels, ...regions, ...others]);
    const atlas = regions.find(({ name }) => /\.nii(\.gz)?$/.test(name)) ?? regions[0];
    await call("PATCH", url, atlas ? { options: { atlas: atlas.name } } : {});
    await leaveFor(`/cohorts/${this.cohortId}`);
  }

  async sendAll(url, number, items) {
    const total = sizeOf(items) || 1;
    let bytes = 0;
    let files = 0;
    for (const batch of batches(items)) {
      const size = sizeOf(batch);
      const sent = `${files.toLocaleString("en")} of ${count(items.length)} sent.`;
      const onProgress = (share) => this.show((bytes + share * size) / total, sent);
      for (let tries = 0; !(await send(url, number, batch, onProgress)); tries += 1) {
        if (tries === RETRY_SECONDS.length) {
          throw new Error("The connection is down. What has arrived is kept: press the button to go on.");
        }
        this.show(bytes / total, `${sent} The connection dropped; trying again.`);
        await pause(1000 * RETRY_SECONDS[tries]);
      }
      bytes += size;
      files += batch.length;
    }
  }
}

const form = document.querySelector("form[data-upload]");
if (form) {
  const upload = new Upload(form);
  const zone = form.querySelector("[data-drop]");
  let listing = Promise.resolve();
  zone.addEventListener("change", ({ target }) => {
    for (const file of target.files) upload.add(file.webkitRelativePath || file.name, file);
    target.value = ""; // A file that was left out can then be chosen again.
    upload.showChosen();
  });
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    // The browser empties the list as soon as this handler returns.
    const dropped = [...event.dataTransfer.items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    listing = listing.then(async () => {
      for (const [entry, file] of dropped) {
        if (entry) for await (const [name, member] of walk(entry)) upload.add(name, member);
        else if (file) upload.add(file.name, file);
      }
      upload.showChosen();
    });
  });
  onSubmit(form, () => listing.then(() => upload.start()));
}
