// The Conflicts page: the inbox, the chart of reads and the discarded versions, read again while it is in view.

import { Charts } from "../lib/charts.js";
import { delegate, h, icon, pageData, show } from "../lib/dom.js";
import { stat } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { dataTable } from "../lib/table.js";
import { clock, count, figure } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { showValue } from "../lib/values.js";
import { editorUrl, placeId, showKey } from "./places.js";
import { checkOpen, open } from "./resolving.js";

const REFRESH_MS = 1000;
const LISTED = 100;
const DISCARDS_LISTED = 20;
const ITEM_CHARACTERS = 200;
const LINES = [["one", "1", "--series-1"], ["two", "2", "--series-2"], ["three", "3", "--series-3"], ["more", "4 or more", "--muted"]];

const { table, window_s: windowS } = pageData("filters");
const charts = new Charts(windowS, document.getElementById("chart-step"));
const read = (path, parameters) => rest("GET", `conflicts/${path}?${new URLSearchParams({ ...(table && { table }), ...parameters })}`);

let conflicts = [];
let silent = [];
let openId;

function choose(conflict) {
  openId = placeId(conflict);
  open(conflict);
}

const entry = (conflict) => h("li", { "data-key": placeId(conflict) },
  h("a", { href: `#${placeId(conflict)}`, "data-conflict": placeId(conflict), "aria-current": placeId(conflict) === openId },
    h("span", { class: "truncate" }, showKey(conflict)),
    h("span", { class: "badge warning" }, count(conflict.sibling_count, "version")),
    h("span", { class: "truncate muted small" }, `${conflict.table} · ${conflict.merge}`),
    h("span", { class: "muted small" }, clock(conflict.written_at))));

function showInbox() {
  const gap = silent.length > 0 && h("li", { class: "notice warning" }, icon("warning"),
    `This list may be incomplete. It lacks conflicts that are held only by nodes that do not answer: ${silent.join(", ")}.`);
  show("inbox", gap, conflicts.map(entry), !gap && conflicts.length === 0 && h("li", { class: "empty" }, icon("ok"), h("h2", {}, "No conflicts"),
    h("p", {}, "To make one, split a zone off and write the same item from both sides. It appears here when its versions meet on a node.")));
}

function showReads(reads) {
  const totals = reads.at.map((_, step) => LINES.reduce((sum, [name]) => sum + reads[name][step], 0));
  const share = (amount, step) => (totals[step] ? (100 * amount) / totals[step] : null);
  charts.draw(reads, new Map([[document.getElementById("reads"), LINES.map(([name, label, colour]) =>
    ({ label, colour, values: reads[name].map(share), dashed: name === "more" }))]]));
  const all = Object.values(reads.totals).reduce((sum, amount) => sum + amount);
  show("stats", LINES.map(([name, label]) => stat(`Reads that saw ${label}`, figure(reads.totals[name]), all > 0 && `${figure((100 * reads.totals[name]) / all)}%`)));
}

function showDiscards({ results }, discarded) {
  show("discard-count", `${count(discarded, "version")} in all${discarded > results.length ? `; the latest ${results.length} are shown` : ""}`);
  const lost = ({ Item: item, is_delete: isDelete }) =>
    (item ? showValue({ M: item }, ITEM_CHARACTERS) : h("span", { class: "muted" }, isDelete ? "A delete" : "An item too large to keep"));
  show("discards", results.length === 0
    ? h("p", { class: "card-body muted" }, "Nothing has been discarded. Only tables with the merge rule last-write-wins do that.")
    : dataTable(["Key", "Table", "Discarded", "Written", "What was lost"], results.map((discard) =>
      [h("a", { href: editorUrl(discard) }, showKey(discard)), discard.table, clock(discard.at), clock(discard.written_at), lost(discard)]), { class: "discards" }));
}

const load = () => Promise.all([
  read("", { page_size: LISTED }), read("reads/", { window_s: windowS }), read("discards/", { page_size: DISCARDS_LISTED }), checkOpen()]);

function draw([inbox, reads, discards]) {
  silent = inbox.silent_nodes;
  conflicts = inbox.results.sort((left, right) => right.written_at - left.written_at);
  if (!openId && conflicts.length > 0) choose(conflicts.find((conflict) => `#${placeId(conflict)}` === location.hash) ?? conflicts[0]);
  show("inbox-note", `${inbox.next ? `${conflicts.length} of ` : ""}${count(inbox.next ? inbox.count : conflicts.length, "key")} with siblings`);
  showInbox();
  showReads(reads);
  showDiscards(discards, reads.discarded);
}

delegate("click", "[data-conflict]", (link) => {
  choose(conflicts.find((conflict) => placeId(conflict) === link.dataset.conflict));
  showInbox();
});

poll(load, draw, REFRESH_MS, (error) => show("problem", error && [icon("stale"), `This page is not current. ${error.message}`]));
