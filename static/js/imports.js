// Sends dropped files a few at a time, so that the first are being read while the rest are on their way.

const BATCH_BYTES = 8 * 2 ** 20;
const BATCH_FILES = 100;

const form = document.getElementById("upload");
const sending = document.getElementById("sending");
const waiting = [];
let jobUrl = null;
let total = { files: 0, bytes: 0 };
let sent = { files: 0, bytes: 0 };

const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const size = (files) => files.reduce((sum, file) => sum + file.size, 0);

function refuse(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice error", textContent: text });
  document.getElementById("refused").append(notice);
}

function showProgress(bytesOnTheWay = 0) {
  sending.firstChild.textContent = fill(form.dataset.sending, { done: sent.files, total: total.files });
  sending.lastChild.value = Math.min(1, (sent.bytes + bytesOnTheWay) / (total.bytes || 1));
}

function nextBatch() {
  const batch = [waiting.shift()];
  while (waiting.length && batch.length < BATCH_FILES && size(batch) + waiting[0].size <= BATCH_BYTES) {
    batch.push(waiting.shift());
  }
  return batch;
}

// XMLHttpRequest, since fetch reports no upload progress.
function post(files) {
  const body = new FormData();
  for (const file of files) body.append("files", file, file.name);
  const request = new XMLHttpRequest();
  request.open("POST", jobUrl ? `${jobUrl}add/` : form.action);
  request.setRequestHeader("Accept", "application/json");
  request.setRequestHeader("X-CSRFToken", form.elements.csrfmiddlewaretoken.value);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded }) => showProgress(loaded);
  request.send(body);
  return new Promise((resolve) => (request.onloadend = () => resolve(request.response ?? {})));
}

async function sendAll() {
  sending.hidden = false;
  while (waiting.length) {
    showProgress();
    const batch = nextBatch();
    const reply = await post(batch);
    if (!reply.job) {
      refuse(reply.error ?? fill(form.dataset.notSent, { count: total.files - sent.files }));
      waiting.length = 0;
      jobUrl = null;
      break;
    }
    jobUrl = reply.job;
    sent = { files: sent.files + batch.length, bytes: sent.bytes + size(batch) };
    if (!document.querySelector("#import[hx-trigger]")) showResults();
  }
  if (jobUrl) showResults();
  sending.hidden = true;
  total = sent = { files: 0, bytes: 0 };
}

function showResults() {
  htmx.ajax("GET", jobUrl, { source: "#import", target: "#import", swap: "outerHTML" });
}

function add(files) {
  for (const file of files) {
    if (file.size > Number(form.dataset.maxBytes)) {
      refuse(fill(form.dataset.tooLarge, { name: file.name }));
    } else {
      waiting.push(file);
      total = { files: total.files + 1, bytes: total.bytes + file.size };
    }
  }
  if (sending.hidden) sendAll();
}

// In a folder, only what can be read is taken. A file dropped by itself is always sent, and so gets its reason.
async function filesIn(folder) {
  const suffixes = form.elements.files.accept.split(",");
  const reader = folder.createReader();
  const found = [];
  for (let entries; (entries = await new Promise(reader.readEntries.bind(reader))).length; ) {
    for (const entry of entries.filter(({ name }) => !/^(\.|~\$)/.test(name))) {
      if (entry.isDirectory) found.push(...(await filesIn(entry)));
      else if (suffixes.some((suffix) => entry.name.toLowerCase().endsWith(suffix))) {
        found.push(await new Promise(entry.file.bind(entry)));
      }
    }
  }
  return found;
}

async function drop(items) {
  const dropped = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
  });
  const files = (await Promise.all(dropped)).flat();
  if (files.length) add(files);
  else refuse(form.dataset.nothing);
}

if (form) {
  form.elements.files.addEventListener("change", ({ target }) => {
    add([...target.files]);
    target.value = "";
  });
  // The whole page takes the drop: a near miss would otherwise open the PDF in its place.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  document.addEventListener("dragleave", () => form.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("over");
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    if (items.length) drop(items);
  });
  addEventListener("beforeunload", (event) => sending.hidden || event.preventDefault());
}

// The results are replaced as a whole, so a screen reader hears of their state through a region that stays.
document.addEventListener("htmx:afterSettle", () => {
  const state = document.querySelector("[data-announce]")?.dataset.announce;
  const region = document.getElementById("import-state");
  if (state && region.textContent !== state) region.textContent = state;
});
