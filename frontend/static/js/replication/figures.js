// The Replication page's figures and tables: everything that the map shows, in words and numbers.

import { worstLag } from "../cluster/parts.js";
import { h, icon, show } from "../lib/dom.js";
import { empty, nodeLink, rangeLink, stat } from "../lib/parts.js";
import { numberColumn, tableHead, tableParts, tableRow } from "../lib/table.js";
import { clock, count, figure, milliseconds } from "../lib/words.js";
import { KINDS, shape, symbol, total } from "./kinds.js";
import { cutLinks, rate } from "./map.js";

export const SHOWN_SAMPLES = KINDS.size;
const HINT_TREND_S = 3;

const compact = new Intl.NumberFormat("en", { notation: "compact" });
const hintHistory = [];

export const kindLabel = (kind) => h("span", { class: "kind" }, symbol(shape(kind)), KINDS.get(kind).label);

function hintNote({ hints, observed_at: at }) {
  if (at !== hintHistory.at(-1)?.at) hintHistory.push({ at, hints });
  while (hintHistory.length > 2 && hintHistory[1].at < at - HINT_TREND_S) hintHistory.shift();
  const [first] = hintHistory;
  const perS = (hints - first.hints) / (at - first.at);
  if (!hints || !perS) return null;
  return `${perS < 0 ? "draining" : "growing"}, ${rate(Math.abs(perS))}/s`;
}

export function drawCounts(health, counts) {
  const cut = cutLinks(health);
  const lag = worstLag(health.ranges.flatMap((range) => range.replicas));
  const perS = (...kinds) => rate(kinds.reduce((sum, kind) => sum + total(counts, "per_s", { kind }), 0));
  const moving = health.ranges.filter((range) => range.moving_to).length;
  show("counts",
    stat("Writes carried", rate(total(counts, "per_s")), "per second"),
    stat("Links cut", figure(cut), `of ${health.zones.length * health.nodes.length}`, cut > 0 && "error"),
    stat("Worst replica lag", figure(lag), "entries", lag > 0 && "warning"),
    stat("Hints waiting", figure(health.hints), hintNote(health), health.hints > 0 && "warning"),
    stat("Repairs and catch-up", perS("repair", "catch_up", "snapshot"), "per second"),
    stat("Ranges moving", figure(moving), `of ${health.ranges.length}`, moving > 0 && "info"));
}

export function drawKinds(counts) {
  const columns = [
    { title: "Kind", cell: (kind) => [kindLabel(kind), h("span", { class: "meaning" }, KINDS.get(kind).meaning)] },
    { title: "Per second", class: "number", cell: (kind) => rate(total(counts, "per_s", { kind })) },
    numberColumn("Total", (kind) => total(counts, "writes", { kind })),
    numberColumn("Unanswered", (kind) => total(counts, "failed", { kind })),
  ];
  show("kinds", tableParts(columns, [...KINDS.keys()], (kind) => kind));
}

const SAMPLE_COLUMNS = [
  { title: "Time", cell: (sample) => clock(sample.at) },
  { title: "Kind", cell: (sample) => kindLabel(sample.kind) },
  { title: "Table", class: "clipped", cell: (sample) => h("a", { href: `/tables/${sample.table}/`, title: sample.table }, sample.table) },
  { title: "Link", cell: (sample) => [`${sample.zone} → `, nodeLink(sample.node)] },
  {
    title: "Took",
    class: "number",
    cell: (sample) => (sample.arrived ? milliseconds(sample.took_ms) : h("span", { class: "status error" }, icon("error"), "No answer")),
  },
];

export function drawSamples(samples) {
  const none = h("tr", {}, h("td", { colspan: SAMPLE_COLUMNS.length },
    empty("stream", "No writes yet", ["They appear as they happen. Point a client at the endpoint, or write from the ", h("a", { href: "/inspector/" }, "Key inspector"), "."])));
  show("samples", tableHead(SAMPLE_COLUMNS), h("tbody", {}, samples.length > 0 ? samples.map((sample) => tableRow(SAMPLE_COLUMNS, sample)) : none));
}

function lagMark(replica) {
  if (["unreachable", "lost", "damaged"].includes(replica.state)) return { tone: "error", text: icon("close"), words: replica.state };
  const behind = replica.state === "behind" && `${count(replica.lag_entries, "entry", "entries")} behind`;
  const text = behind && compact.format(replica.lag_entries);
  if (replica.role === "newcomer") return { tone: "moving", text: text || icon("next"), words: `newcomer, ${behind || "current"}` };
  if (behind) return { tone: "warning", text, words: behind };
  return replica.role === "leader" ? { tone: "info", text: icon("leader"), words: "leads" } : { tone: "neutral", text: "0", words: "current" };
}

function lagCell(replica, place) {
  const { tone, text, words } = lagMark(replica);
  return h("span", { class: ["lag", tone], role: "img", "aria-label": words, title: place && `${place}: ${words}` }, text);
}

export function drawLag({ nodes, ranges }) {
  const cell = (node, range) => {
    const replica = range.replicas.find((one) => one.node === node.name);
    return h("td", {}, replica && lagCell(replica, `${node.name}, range ${range.id}`));
  };
  show("lag",
    h("thead", {}, h("tr", {}, h("td"), ranges.map((range) => h("th", { scope: "col" }, rangeLink(range.id))))),
    h("tbody", {}, nodes.toSorted((one, other) => one.zone.localeCompare(other.zone)).map((node) =>
      h("tr", { "data-key": node.name }, h("th", { scope: "row" }, nodeLink(node.name), h("small", {}, node.zone)), ranges.map((range) => cell(node, range))))));
}

show("lag-legend", [
  ["Leads", { role: "leader" }],
  ["Current", { role: "follower" }],
  ["Unreachable, damaged or lost", { state: "unreachable" }],
  ["Newcomer", { role: "newcomer" }],
].map(([words, replica]) => h("span", { class: "kind" }, lagCell(replica), words)),
h("span", { class: "kind" }, h("span", { class: "lag warning", "aria-hidden": true }, "n"), "Behind by n entries"));
