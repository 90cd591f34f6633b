// The changes to the ring that are under way, with their progress, and the latest that have ended.

import { confirmDialog } from "../lib/dialogs.js";
import { h, icon, show } from "../lib/dom.js";
import { follow, state } from "../lib/feed.js";
import { onAction } from "../lib/forms.js";
import { tableParts } from "../lib/table.js";
import { count, duration, moment, size } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { journey } from "./plans.js";

const HISTORY_ROWS = 8;
const DOING = { add: "Adding", remove: "Removing", reweigh: "Reweighing", replace: "Refilling" };
const STEPS = { waiting: "stale", copying: "copy", switching: "leader", done: "check" };

const titleOf = (change) => `${DOING[change.kind]} ${change.node}`;

const chip = (move) => h("li", { class: move.step, "data-key": move.range, "data-range": move.range, title: move.step },
  icon(STEPS[move.step]),
  h("a", { href: `/ranges/${move.range}/`, "aria-label": `Range ${move.range}, ${move.step}` }, move.range),
  h("span", {}, journey(move)));

function note(change) {
  const absent = state.health.nodes.filter((node) => node.state === "down").map((node) => node.name);
  const awaited = absent.filter((name) => change.moves.some((move) => move.step !== "done" && move.arriving.includes(name)));
  if (awaited.length > 0) return h("span", { class: "badge warning" }, icon("warning"), `Waiting for ${awaited.join(", ")}`);
  return change.state === "cancelling" && h("span", { class: "badge warning" }, icon("previous"), "Cancelling: ranges move back");
}

const card = (change, detailed) => h("section", { class: "card move", "data-key": change.id, "aria-label": titleOf(change) },
  h("header", { class: "card-header" },
    h("h2", {}, titleOf(change)),
    note(change),
    h("progress", { max: change.ranges_total || 1, value: change.ranges_done, "aria-label": "Ranges moved" }),
    h("span", { class: "muted" }, `${change.ranges_done} of ${count(change.ranges_total, "range")}, ${size(change.copied_bytes)} copied`),
    change.can_force && h("button", { type: "button", class: "button small", "data-force": change.id, "data-needs": "admin" }, `Give up ${change.node}`),
    change.can_cancel && h("button", { type: "button", class: "button small", "data-cancel": change.id, "data-needs": "admin", "aria-label": `Cancel: ${titleOf(change)}` }, "Cancel")),
  change.waiting && h("p", { class: "card-body" }, change.waiting),
  detailed && change.moves.length > 0 && h("ul", { class: "move-ranges" }, change.moves.map(chip)),
  detailed && h("footer", { class: "card-footer muted small" }, Object.entries(STEPS).map(([step, symbol]) => h("span", { class: "status" }, icon(symbol), step))));

const HISTORY = [
  { title: "Move", cell: titleOf },
  { title: "Outcome", cell: (change) => (change.state === "done" ? "Done" : "Cancelled") },
  { title: "Started", cell: (change) => moment(change.started_at) },
  { title: "By", cell: (change) => change.started_by || "Ringside" },
  { title: "Ranges", class: "number", cell: (change) => change.ranges_total },
  { title: "Copied", class: "number", cell: (change) => size(change.copied_bytes) },
  { title: "Took", class: "number", cell: (change) => duration(change.ended_at - change.started_at) },
];

export const showMoves = (changes, detailed) => show("moves", changes.map((change) => card(change, detailed)));

export function followMoves({ detailed = true, concerns = () => true } = {}) {
  follow("health", ({ changes }) => showMoves(changes.filter(concerns), detailed));
}

export function followHistory() {
  let seen;
  follow("health", async ({ changes, nodes }) => {
    // A short move may begin and end between two reports, and show only in its effect.
    const signature = JSON.stringify([changes.map(({ id }) => id), nodes.map(({ name, weight }) => [name, weight])]);
    if (signature === seen) return;
    seen = signature;
    const page = await rest("GET", `moves/?ended=true&page_size=${HISTORY_ROWS}`).catch(() => { seen = null; });
    if (!page) return;
    document.getElementById("history").hidden = page.results.length === 0;
    show("history-rows", tableParts(HISTORY, page.results));
  });
}

onAction("[data-cancel]", ({ dataset }) => {
  const change = state.health.changes.find(({ id }) => String(id) === dataset.cancel);
  confirmDialog({
    title: `Stop ${titleOf(change).toLowerCase()}?`,
    body: `Ranges that have moved go back. ${change.kind === "add" ? `Then ${change.node} leaves the ring.` : `${change.node} stays as it was.`}`,
    confirmLabel: "Move back",
    action: () => rest("DELETE", `moves/${change.id}/`),
  });
});

onAction("[data-force]", ({ dataset }) => {
  const change = state.health.changes.find(({ id }) => String(id) === dataset.force);
  confirmDialog({
    title: `Give up ${change.node}?`,
    body: `It leaves the ring now. Leaderless items that only ${change.node} holds are lost for good.`,
    confirmLabel: `Give up ${change.node}`,
    danger: true,
    action: () => rest("POST", `moves/${change.id}/force/`, {}),
  });
});
