// Verify: starts a run of a design's patterns, and shows the estimate beside what was consumed.

import { h, icon, patch } from "../lib/dom.js";
import { figure, moment } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { card, grid, notice } from "./parts.js";
import { percent, subject } from "./words.js";

const POLL_MS = 500;

const isOver = (run) => run.state === "done" || run.state === "failed";

function verdict({ agrees, error, difference }) {
  const tone = agrees ? "ok" : "warning";
  return h("span", { class: ["status", tone] }, icon(tone), error ? "Did not run" : `${agrees ? "Agrees" : "Differs"}, ${percent(difference)}`);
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
  const when = moment(Date.parse(run.created_at) / 1000);
  return [
    notice(run.agrees ? "ok" : "warning", `${run.agrees ? "The estimate agrees with what was consumed." : "Not everything agrees."} This is the design as it was on ${when}.`),
    card("Units a call", "measured is the endpoint's ConsumedCapacity", grid(columns("Pattern", (row) => [row.name, sources(row.sources)], (row) => row.unit), run.patterns)),
    run.storage.length > 0 && card("Bytes stored", "for up to 50 items of each entity", grid(columns("Name", (row) => (row.index === null ? row.table : `${row.table}, index ${row.index}`), () => "B"), run.storage)),
  ];
}

/** `beforeRun` is awaited first, so that the page can save the design. */
export function mountVerify(holder, designId, beforeRun) {
  const path = `designs/${designId}/verifications/`;
  const result = h("div", { class: "stack", role: "status" });
  const button = h("button", { type: "button", class: "button primary", "data-needs": "operator", onclick: () => button.ariaDisabled !== "true" && follow(start) }, icon("play"), "Verify");

  async function start() {
    await beforeRun();
    return rest("POST", path, {});
  }

  async function follow(first) {
    button.ariaDisabled = "true";
    try {
      for (let run = await first(); run; run = await rest("GET", `verifications/${run.id}/`)) {
        patch(result, outcome(run));
        if (isOver(run)) break;
        await new Promise((resume) => setTimeout(resume, POLL_MS));
      }
    } catch (error) {
      patch(result, notice("error", error.message));
    }
    button.ariaDisabled = "false";
  }

  holder.replaceChildren(h("div", { class: "stack" }, h("div", { class: "row" }, button,
    h("p", { class: "muted" }, "Fills scratch tables with items of the declared sizes, runs each pattern through the endpoint, and removes the tables.")), result));
  follow(async () => (await rest("GET", path)).results[0]);
}
