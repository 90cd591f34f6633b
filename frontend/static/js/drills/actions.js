// The buttons of the pages that list or show runs.

import { confirmDialog } from "../lib/dialogs.js";
import { delegate } from "../lib/dom.js";
import { rest } from "../lib/rest.js";
import { startRun } from "./starting.js";

delegate("click", "[data-run]", ({ dataset: { run: name } }) => startRun(name, `drills/${name}/runs/`));

delegate("click", "[data-repeat]", ({ dataset: { repeat: name, seed } }) =>
  startRun(`${name} again`, "runs/", { source: document.getElementById("source").textContent, seed }));

delegate("click", "[data-abort]", ({ dataset: { abort: id } }) => confirmDialog({
  title: "Abort this run?",
  body: "Its faults end at once, and its scratch tables are removed.",
  confirmLabel: "Abort",
  danger: true,
  action: () => rest("POST", `runs/${id}/abort/`),
}));

delegate("click", "[data-delete-run]", ({ dataset: { deleteRun: id } }) => confirmDialog({
  title: `Delete run ${id}?`,
  body: "Its report and history go with it.",
  confirmLabel: "Delete",
  danger: true,
  action: () => rest("DELETE", `runs/${id}/`).then(() => location.assign("/drills/runs/")),
}));
