// The page of one request: why it went as it did, and all that is kept of it.

import { delegate, h, pageData, show } from "../lib/dom.js";
import { card, empty, nodeLink, stat } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { regionName } from "../lib/region.js";
import { switchTo } from "../lib/sandbox.js";
import { dataTable, scroller } from "../lib/table.js";
import { showValue } from "../lib/values.js";
import { exact, figure, milliseconds, sentence, size } from "../lib/words.js";
import { expression, faultUrl, partsView } from "./pattern_view.js";
import { exactTime, keyTexts, outcome, placeOf, requestTable, requestsUrl, unitsOf } from "./request_view.js";

const AGAIN_MS = 2000;
// A record that is too new, or a further attempt, comes soon or not at all.
const WATCHED_MS = 30_000;

const id = pageData("request-id");
const openedAt = Date.now();
let isSettled = false;

const body = (...children) => h("div", { class: "card-body stack" }, children);
const facts = (pairs) => h("dl", { class: "facts" }, pairs.filter(([, value]) => value).map(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]));
const searchLink = (name, value) => value && h("a", { href: requestsUrl({ [name]: value }) }, value);
const keyView = (key) => Object.entries(key).map(([name, value]) => h("div", {}, h("span", { class: "muted" }, `${name} `), showValue(value, 200)));

const answer = (request) => h("section", { class: "card", "aria-label": "What happened" }, h("div", { class: "card-body stack answer" },
  h("div", {}, outcome(request)),
  h("p", { id: "why" }, request.why),
  h("div", { class: "row" }, request.links.map(({ label, url }) => h("a", { class: "button", href: url }, label)))));

const figures = (request) => h("dl", { class: "stats" },
  stat("Latency", milliseconds(request.latency_ms)),
  stat("Units", figure(unitsOf(request)), request.error && unitsOf(request) > 0 && "billed, though it failed"),
  stat("Items returned", figure(request.returned), `of ${figure(request.scanned)} read`),
  stat("Request", size(request.request_bytes)),
  stat("Reply", size(request.reply_bytes)));

const replicaLine = ({ node, role, entries_behind: behind }) =>
  h("div", {}, nodeLink(node), `, ${role}`, behind > 0 && `; the read lacked at least ${exact(behind)} of its range's log entries`);

const details = (request) => card("Details", null, body(facts([
  ["Answered", `${exactTime(request.at)}, with status ${request.status}`],
  ["Region", regionName && request.region],
  ["Error", searchLink("error", request.error)],
  ["Message", request.cause && expression(request.cause.message)],
  ["Table", request.tables.length > 0 && request.tables.map((name) => h("div", {}, searchLink("table", name)))],
  ["Queue", searchLink("table", request.queue)],
  ["Served by", request.replicas.length > 0 && request.replicas.map(replicaLine)],
  ["Units", request.units.length > 0 && request.units.map((lane) =>
    h("div", {}, `${figure(lane.units)} ${lane.direction} on ${lane.index ? `index ${lane.index}` : lane.table}`))],
  ["Application", searchLink("application", request.application)],
  ["AWS key", request.access_key && h("code", {}, request.access_key)],
  ["SDK call", request.invocation && [searchLink("invocation", request.invocation), `, attempt ${request.attempt}`]],
])));

const pattern = (request) => card("Pattern", null,
  body(partsView(request), h("a", { href: requestsUrl({ pattern: request.pattern }) }, "Other requests of this pattern"),
    h("a", { href: faultUrl(request.pattern, request.operation), "data-needs": "operator" }, "Set a fault on this pattern")));

function undone({ undone: causes, keys }) {
  const parts = causes.flatMap((cause) => cause.parts.map((part) => ({ ...cause, ...part }))).sort((one, other) => one.place - other.place);
  return parts.length > 0 && card("Parts that failed", null, scroller(dataTable([
    { title: "Part", cell: (part) => part.place + 1 },
    { title: "Key", cell: (part) => (part.key === null ? "–" : keyView(keys[part.key].Key)) },
    { title: "Error", cell: (part) => part.error ?? "–" },
    { title: "Reason", cell: (part) => (part.reason.startsWith("of ") ? part.message : sentence(part.reason)) },
  ], parts, { key: (part) => part.place }), "The parts that failed"));
}

const keys = ({ keys: kept, key_count: count }) => kept.length > 0 && card("Keys", kept.length < count && `the first ${kept.length} of ${count}`,
  scroller(dataTable([
    { title: "Key", cell: (key) => keyView(key.Key) },
    { title: "Table", cell: (key) => key.table },
    { title: "See", class: "end", cell: (key) => [
      key.url && [h("a", { class: "button small", href: key.url }, "Item"), " "],
      h("a", { class: "button small", href: requestsUrl([["table", key.table], ...keyTexts(key.Key).map((text) => ["key", text])]) }, "Its requests"),
    ] },
  ], kept), "The request's keys"));

const attempts = (request) => request.attempts.length > 1 &&
  card("Attempts of this SDK call", null, requestTable(request.attempts, "The attempts, in order", request.id));

function draw(request) {
  isSettled = request.status === 200;
  show("heading", `${request.operation} ${placeOf(request)}`);
  show("request", answer(request), figures(request), undone(request), attempts(request),
    h("div", { class: "columns" }, details(request), pattern(request)), keys(request));
}

function drawAbsence({ detail, reasons, sandbox }) {
  isSettled = reasons.length === 0;
  const way = sandbox === null
    ? h("a", { class: "button", href: "/requests/" }, "Search the requests")
    : h("button", { type: "button", class: "button primary", "data-elsewhere": sandbox }, "Open it there");
  show("request", reasons.length > 0
    ? card("There is no record of this request", null, body(h("ul", {}, reasons.map((reason) => h("li", {}, reason))), h("div", {}, way)))
    : h("section", { class: "card" }, empty("search", "There is no record of it here", detail, way)));
}

delegate("click", "[data-elsewhere]", (button) => switchTo(button.dataset.elsewhere, location.pathname));

const ask = () => rest("GET", `requests/${encodeURIComponent(id)}/`).catch((error) => {
  if (error.body?.reasons) return error.body;
  throw error;
});

poll(ask, (reply) => (reply.reasons ? drawAbsence(reply) : draw(reply)), () => !isSettled && Date.now() - openedAt < WATCHED_MS && AGAIN_MS);
