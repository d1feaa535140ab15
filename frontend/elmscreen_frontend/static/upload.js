// Uploads in small batches, so that a dropped connection loses no file that has arrived.

import { HEADERS, call, onSubmit, pause } from "./api.js";

const BATCH_FILES = 200;
const BATCH_BYTES = 16 * 2 ** 20;
const RETRY_SECONDS = [1, 2, 4, 8, 15, 30, 30, 30];

const megabytes = (bytes) => `${(bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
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

// Resolves to false if trying again may help. Unlike fetch, this request reports its progress.
function send(url, batch, onProgress) {
  const body = new FormData();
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
      else reject(new Error(response?.detail ?? `The server answered ${status}.`));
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
    const text = `${count(this.chosen.size)} chosen, ${megabytes(sizeOf(this.items()))}${ignored}.`;
    this.form.querySelector("[data-chosen]").textContent = text;
  }

  show(share, text) {
    this.panel.hidden = false;
    this.panel.querySelector("progress").value = share;
    this.panel.querySelector("p").textContent = text;
  }

  async create(firstName) {
    const body = new FormData();
    const { name, atlas } = this.form.elements;
    const top = firstName.split("/")[0];
    const loose = this.chosen.size > 1 && !firstName.includes("/");
    body.append("name", name.value || (loose ? `${top} and others` : top).slice(0, 200));
    body.append("options", JSON.stringify({ atlas: atlas.value }));
    body.append("read", "false");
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
    if (!this.cohortId) await this.create(items[0].name);
    const url = `/api/v1/cohorts/${this.cohortId}`;
    if (this.resuming) {
      const arrived = new Map((await call("GET", `${url}/files`)).map((f) => [f.name, f.size]));
      items = items.filter(({ name, file }) => arrived.get(name) !== file.size);
    }
    this.resuming = true;
    for (const file of this.form.elements.labels.files) items.push({ field: "labels", name: file.name, file });
    await this.sendAll(`${url}/files`, items);
    await call("PATCH", url, {});
    location.assign(`/cohorts/${this.cohortId}`);
  }

  async sendAll(url, items) {
    const total = sizeOf(items) || 1;
    let [bytes, files] = [0, 0];
    for (const batch of batches(items)) {
      const size = sizeOf(batch);
      const sent = `${files.toLocaleString("en")} of ${count(items.length)} sent.`;
      const onProgress = (share) => this.show((bytes + share * size) / total, sent);
      for (let tries = 0; !(await send(url, batch, onProgress)); tries += 1) {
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
        if (entry) for await (const found of walk(entry)) upload.add(...found);
        else if (file) upload.add(file.name, file);
      }
      upload.showChosen();
    });
  });
  onSubmit(form, () => listing.then(() => upload.start()));
}
