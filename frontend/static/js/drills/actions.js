// The buttons of the pages that list or show runs.

import { confirmDialog } from "../lib/dialogs.js";
import { onAction } from "../lib/forms.js";
import { rest } from "../lib/rest.js";
import { startRun } from "./starting.js";

onAction("[data-run]", ({ dataset: { run: name } }) => startRun(name, `drills/${name}/runs/`));

onAction("[data-repeat]", ({ dataset: { repeat: name, seed } }) =>
  startRun(`${name} again`, "runs/", { source: document.getElementById("source").textContent, seed }));

onAction("[data-abort]", ({ dataset: { abort: id } }) => confirmDialog({
  title: "Abort this run?",
  body: "Its faults end at once, and its scratch tables are removed.",
  confirmLabel: "Abort",
  danger: true,
  action: () => rest("POST", `runs/${id}/abort/`),
}));

onAction("[data-delete-run]", ({ dataset: { deleteRun: id } }) => confirmDialog({
  title: `Delete run ${id}?`,
  body: "Its report and history go with it.",
  confirmLabel: "Delete",
  danger: true,
  action: () => rest("DELETE", `runs/${id}/`).then(() => location.assign("/drills/runs/")),
}));
