// Verify: starts a run of a design's patterns, and shows the estimate beside what was consumed.

import { h, icon, patch } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { card, notice, status } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { figure, moment, percent } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { grid, subject } from "./parts.js";

const POLL_MS = 500;

const isOver = (run) => run.state === "done" || run.state === "failed";

function verdict({ agrees, error, difference }) {
  const tone = agrees ? "ok" : "warning";
  return status(tone, error ? "Did not run" : `${agrees ? "Agrees" : "Differs"}, ${percent(difference)}`);
}

const columns = (title, name, unit) => [
  { title, cell: (row) => [name(row), h("span", { class: "working" }, row.error ?? row.note)] },
  ...[["Estimated", "estimated"], ["Measured", "measured"]].map(([heading, member]) => (
    { title: heading, class: "number", cell: (row) => (row.error ? "–" : `${figure(row[member])} ${unit(row)}`) })),
  { title: "Within 2%", class: "end", cell: verdict },
];

const sources = (rows = []) => rows.length > 1 && h("span", { class: "working" },
  rows.map((row) => `${subject(row.index)}: ${figure(row.estimated)} and ${figure(row.measured)}`).join(" · "));

function outcome(run) {
  if (run.state === "failed") return notice("error", run.error);
  if (!isOver(run)) return h("p", { class: "row" }, h("progress", { value: run.progress, "aria-label": "Progress" }), run.state === "queued" ? "Waiting for the worker…" : "Running the patterns…");
  const when = moment(run.created_at);
  return [
    notice(run.agrees ? "ok" : "warning", `${run.agrees ? "The estimate agrees with what was consumed." : "Not everything agrees."} This is the design as it was on ${when}.`),
    card("Units a call", "measured is the endpoint's ConsumedCapacity", grid(columns("Pattern", (row) => [row.name, sources(row.sources)], (row) => row.unit), run.patterns)),
    run.storage.length > 0 && card("Bytes stored", "for up to 50 items of each entity", grid(columns("Name", (row) => (row.index === null ? row.table : `${row.table}, index ${row.index}`), () => "bytes"), run.storage)),
  ];
}

/** `beforeRun` is awaited first, so that the page can save the design. */
export function mountVerify(holder, designId, beforeRun) {
  const path = `designs/${designId}/verifications/`;
  const result = h("div", { class: "stack", role: "status" });
  const button = h("button", { type: "button", id: "verify", class: "button primary", "data-needs": "operator", "aria-disabled": true }, icon("play"), "Verify");
  const report = (error) => error && patch(result, notice("error", error.message));
  let run;

  const refresh = poll(async () => (await rest("GET", path)).results[0], (newest) => {
    run = newest;
    patch(result, run && outcome(run));
    button.ariaDisabled = Boolean(run) && !isOver(run);
  }, () => run && !isOver(run) && POLL_MS, report);
  onAction("#verify", () => beforeRun().then(() => rest("POST", path, {})).then(refresh, report));

  holder.replaceChildren(h("div", { class: "stack" }, h("div", { class: "row" }, button,
    h("p", { class: "muted" }, "Fills scratch tables with items of the declared sizes, runs each pattern through the endpoint, and removes the tables.")), result));
}
