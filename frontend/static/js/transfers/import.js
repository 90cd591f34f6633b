// A table's Import page. The import that it shows is in the URL.

import { byId, delegate, patch } from "../lib/dom.js";
import { explain, inWordsOf, onAction } from "../lib/forms.js";
import { rest } from "../lib/rest.js";
import { tableName } from "../lib/current_table.js";
import { card } from "./card.js";
import { showHistory } from "./history.js";
import { changed, isAtWork, watch } from "./parts.js";

const PART_BYTES = 2 << 20;
const SHOWN_REFUSALS = 100;

const [input, drop, problem, holder] = ["file", "drop", "problem", "current"].map(byId);
let id = new URLSearchParams(location.search).get("transfer")?.match(/^\d+$/)?.[0];
let shown;
let isSending = false;

function choose(chosen) {
  id = chosen;
  shown = undefined;
  history.replaceState(null, "", id ? `?transfer=${id}` : location.pathname);
  if (!id) patch(holder);
}

function draw(transfer, refusals) {
  // Drawing the same again would undo what the user has opened.
  if (JSON.stringify(transfer) !== JSON.stringify(shown)) patch(holder, card(transfer, refusals));
  shown = transfer;
}

async function attempt(work) {
  problem.textContent = "";
  await work().catch((error) => patch(problem, explain(error, inWordsOf(holder, error))));
  changed();
}

function part(file, offset, fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  form.set("file", file.slice(offset, offset + PART_BYTES), file.name);
  return form;
}

async function upload(file) {
  isSending = input.disabled = true;
  try {
    let transfer = await rest("POST", `tables/${tableName}/imports/`, part(file, 0, { size: file.size }));
    choose(transfer.id);
    for (let offset = PART_BYTES; transfer.state === "uploading"; offset += PART_BYTES) {
      draw({ ...transfer, sent_bytes: offset });
      transfer = await rest("POST", `transfers/${transfer.id}/parts/`, part(file, offset, { offset }));
    }
  } finally {
    isSending = input.disabled = false;
    input.value = "";
  }
}

function checkAgain(form, control) {
  const options = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  const types = { ...shown.options.types, ...(control.dataset.column && { [control.dataset.column]: control.value }) };
  for (const column of Object.keys(types)) if (!types[column]) delete types[column];
  attempt(async () => draw(await rest("POST", `transfers/${id}/check/`, { ...options, types })));
}

async function load() {
  if (!id || isSending) return null;
  const transfer = await rest("GET", `transfers/${id}/`);
  return [transfer, transfer.refused ? (await rest("GET", `transfers/${id}/refusals/?page_size=${SHOWN_REFUSALS}`)).results : []];
}

watch(load, (loaded) => {
  if (!loaded || isSending) return;
  if (loaded[0].table === tableName && loaded[0].kind === "import") draw(...loaded);
  else choose(undefined);
}, () => shown && isAtWork(shown), (error) => error?.status === 404 && choose(undefined));

input.addEventListener("change", () => input.files.length && attempt(() => upload(input.files[0])));
for (const type of ["dragover", "dragleave", "drop"]) {
  drop.addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    const [file] = event.dataTransfer.files;
    if (type === "drop" && file && !isSending) attempt(() => upload(file));
  });
}
delegate("change", "#reading", (form, event) => checkAgain(form, event.target));
delegate("submit", "#reading", (form, event) => event.preventDefault());
onAction("#start", () => attempt(() => rest("POST", `transfers/${id}/start/`, { overwrite: document.getElementById("overwrite").checked })));
showHistory();
