// A table's Import page. The import that it shows is in the URL.

import { delegate, patch } from "../lib/dom.js";
import { rest } from "../lib/rest.js";
import { tableName } from "../tables/table.js";
import { card } from "./card.js";
import { showHistory } from "./history.js";
import { changed, isAtWork, poll } from "./parts.js";

const PART_BYTES = 2 << 20;
const SHOWN_REFUSALS = 100;

const [input, drop, problem, holder] = ["file", "drop", "problem", "current"].map((id) => document.getElementById(id));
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
  await work().catch((error) => { problem.textContent = error.message; });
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

poll(async (isLatest) => {
  if (!id || isSending) return false;
  try {
    const transfer = await rest("GET", `transfers/${id}/`);
    const refusals = transfer.refused ? (await rest("GET", `transfers/${id}/refusals/?page_size=${SHOWN_REFUSALS}`)).results : [];
    if (transfer.table !== tableName || transfer.kind !== "import") choose(undefined);
    else if (isLatest() && !isSending) draw(transfer, refusals);
    return isAtWork(transfer);
  } catch (error) {
    if (error.status === 404) choose(undefined);
    return error.isPassing;
  }
});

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
delegate("click", "#start", () => attempt(() => rest("POST", `transfers/${id}/start/`, { overwrite: document.getElementById("overwrite").checked })));
showHistory();
