// A drill's YAML, checked by the server as it is typed.

import { confirmDialog } from "../lib/dialogs.js";
import { h, pageData, patch, show } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { Edit, differingLines } from "../lib/edits.js";
import { explain, onAction, onSubmit } from "../lib/forms.js";
import { notice } from "../lib/parts.js";
import { duration } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { startRun } from "./starting.js";

const PAUSE_MS = 300;
const form = document.getElementById("editor");
const { source } = form.elements;
const opened = pageData("opened-source");
const edit = new Edit({ source: opened }, { labels: { source: "Lines that differ" }, cells: differingLines });
const gutter = document.getElementById("gutter");
let savedName = form.dataset.saved;
let badLine = null;
let draftName = "this drill";
let isLeaving = false;
let timer;

function drawGutter() {
  const lines = source.value.split("\n");
  source.rows = Math.max(24, lines.length + 1);
  patch(gutter, lines.map((_line, index) => h("li", { class: index + 1 === badLine && "bad" }, String(index + 1))));
}

function report(tone, words, line = null) {
  badLine = line;
  source.ariaInvalid = String(tone === "error");
  show("finding", notice(tone, words, " ",
    line && h("button", { type: "button", class: "button small", "data-line": line }, `Go to line ${line}`)));
  drawGutter();
}

const reportError = (error) => report(error.isPassing ? "warning" : "error", explain(error), error.body?.line);

/** Resolves to whether the text is a drill. */
async function check() {
  clearTimeout(timer);
  const text = source.value;
  try {
    const { name, seconds } = await rest("POST", "drills/check/", { source: text });
    draftName = name;
    if (text === source.value) report("ok", `${name} is valid. Its traffic lasts ${duration(seconds)}.`);
    return true;
  } catch (error) {
    if (text === source.value) reportError(error);
    return false;
  }
}

function leave() {
  draft.forget();
  isLeaving = true;
  location.assign("/drills/");
}

async function save() {
  const body = { source: source.value };
  if (!savedName) return rest("POST", "drills/", body);
  try {
    return await edit.save(body, (_changes, seen) => rest("PUT", `drills/${savedName}/`, { ...body, seen }));
  } catch (error) {
    if (error.status === 404) {
      error.message = `Nothing was saved, as ${savedName} has been renamed or deleted. Save again to keep yours as a new drill.`;
      savedName = "";
      document.getElementById("delete").remove();
    }
    throw error;
  }
}

source.addEventListener("input", () => {
  drawGutter();
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE_MS);
});

onSubmit(form, () => {
  clearTimeout(timer);
  return save().then(leave, reportError);
});

onAction("[data-line]", ({ dataset: { line } }) => {
  const lines = source.value.split("\n").slice(0, line);
  const end = lines.join("\n").length;
  source.focus();
  source.setSelectionRange(end - lines.at(-1).length, end);
});

onAction("#try", async () => {
  if (!await check()) return;
  // The draft brings the text back, so nothing is lost by leaving.
  isLeaving = true;
  isLeaving = await startRun(draftName, "runs/", { source: source.value });
});

onAction("#delete", () => confirmDialog({
  title: `Delete ${savedName}?`,
  body: "Its runs stay. A drill that has schedules cannot be deleted.",
  confirmLabel: "Delete",
  danger: true,
  action: () => rest("DELETE", `drills/${savedName}/`).then(leave),
}));

addEventListener("beforeunload", (event) => {
  if (!isLeaving && source.value !== source.defaultValue) event.preventDefault();
});

addEventListener("pageshow", () => (isLeaving = false));

const draft = keepDraft(form);
document.getElementById("finding").after(edit.notice);
drawGutter();
check();
