// The Requests page. Its address holds the search, with the names that `GET requests/` takes.

import { byId, delegate, h, icon, show } from "../lib/dom.js";
import { empty, notice } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { visible } from "../lib/values.js";
import { exact, percent } from "../lib/words.js";
import { patternName } from "./pattern_view.js";
import { requestTable, requestsUrl, shortCode } from "./request_view.js";

const LIVE_MS = 1500;
const CHOICES_MS = 10_000;
const TYPING_MS = 300;
const PAGE_SIZE = 50;
const FIELDS = ["search", "table", "application", "operation", "error", "pattern"];
const WITHOUT_FIELD = { key: "Key", invocation: "SDK call" };
const REQUEST_ID = /^\s*[0-9a-f]{32}\s*$/i;

const form = byId("filters");
const list = byId("requests");
const asked = () => new URLSearchParams(location.search);

let isPaused = false;
let shownSearch = null;
let patterns = [];
let typing;

/** Rows must not move from under a pointer, a keyboard's focus or a selection. */
function heldBecause() {
  if (asked().has("before")) return "Older requests";
  if (isPaused) return "Paused";
  const selection = getSelection();
  const isSelecting = !selection.isCollapsed && list.contains(selection.anchorNode);
  const isPointing = matchMedia("(hover: hover)").matches && list.querySelector("tbody:hover");
  return (isSelecting || isPointing || list.querySelector(":focus-visible")) && "Paused while you read";
}

function drawState() {
  show("state", heldBecause() || "Live");
  show("pause", isPaused ? "Resume" : "Pause");
  byId("pause").hidden = asked().has("before");
}

function nothingFound() {
  const text = asked().get("search") ?? "";
  if (REQUEST_ID.test(text)) {
    return empty("search", "No record has this id or key", "A record takes up to 3 seconds to arrive.",
      h("a", { class: "button", href: `/requests/${text.trim()}/` }, "See why it may be missing"));
  }
  if (location.search) {
    return empty("search", "No request matches", "Names and keys must match in whole, and in case.", h("a", { class: "button", href: "/requests/" }, "Show all requests"));
  }
  return empty("traffic", "No requests yet", "Point an AWS SDK at the endpoint, and its requests appear here.", h("a", { class: "button", href: "/connect/" }, "Connect"));
}

function withChange(change) {
  const parameters = asked();
  parameters.delete("before");
  change(parameters);
  return requestsUrl(parameters).replace(/\?$/, "");
}

function drawPage({ results, next }) {
  show("requests", results.length > 0 ? requestTable(results, "Requests, newest first") : nothingFound());
  const older = next && withChange((parameters) => parameters.set("before", new URL(next).searchParams.get("before")));
  show("pages",
    asked().has("before") && h("a", { class: "button", href: withChange(() => null) }, "Newest requests"),
    older && h("a", { class: "button", href: older, "data-key": "older" }, "Older requests"));
}

const isHeld = () => shownSearch === location.search && heldBecause();

const refresh = poll(async () => {
  if (isHeld()) return null;
  const [search, parameters] = [location.search, asked()];
  parameters.set("page_size", PAGE_SIZE);
  return { search, page: await rest("GET", `requests/?${parameters}`) };
}, (answer) => {
  if (answer && !isHeld()) {
    shownSearch = answer.search;
    drawPage(answer.page);
  }
  drawState();
}, LIVE_MS);

/** What the address names stays on offer, though the last hour had none of it. */
function offer(name, choices) {
  const chosen = asked().get(name) ?? "";
  const all = new Map(choices);
  if (!all.has(chosen)) all.set(chosen, chosen);
  show(name, [...all].map(([value, label]) => h("option", { value, "data-key": value }, label)));
  byId(name).value = chosen;
}

function drawChoices() {
  const distinct = (valuesOf) => [...new Set(patterns.flatMap(valuesOf))].filter(Boolean).sort();
  const suggest = (name, valuesOf) => show(`${name}-choices`, distinct(valuesOf).map((value) => h("option", { value })));
  suggest("table", (pattern) => [...pattern.tables, pattern.queue]);
  suggest("application", (pattern) => pattern.applications);
  suggest("operation", (pattern) => pattern.operation);
  offer("error", [["", "Any"], ["*", "Any error"], ...distinct((pattern) => Object.keys(pattern.errors)).map((code) => [code, shortCode(code)])]);
  offer("pattern", [["", "Any"], ...patterns.map((pattern) => [pattern.id, `${patternName(pattern)} ${pattern.parts[0].key}`])]);
}

function drawNarrowing() {
  show("narrowed", [...asked()].filter(([name]) => Object.hasOwn(WITHOUT_FIELD, name)).map(([name, value]) =>
    h("a", { class: "button small", href: withChange((parameters) => parameters.delete(name, value)), title: "Remove from the search" },
      `${WITHOUT_FIELD[name]}: `, visible(value), icon("close"))));
}

function drawSampling({ calls, left_out: leftOut }) {
  byId("sampling").hidden = !leftOut;
  show("sampling", leftOut > 0 && notice("info",
    `This is a sample. Under load, ${exact(leftOut)} of the last hour's ${exact(calls)} requests (${percent(leftOut / calls)}) left no record. `,
    "Errors and slow requests are kept first, and the ", h("a", { href: "/traffic/" }, "patterns"), " count every request."));
}

/** The address changes at once, so that Back finds what was typed. */
function search(afterMs = 0) {
  clearTimeout(typing);
  history.replaceState(null, "", withChange((parameters) => {
    for (const name of FIELDS) {
      const { value } = byId(name);
      if (value.trim()) parameters.set(name, value);
      else parameters.delete(name);
    }
  }));
  drawNarrowing();
  typing = setTimeout(refresh, afterMs);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  search();
});
form.addEventListener("input", ({ target }) => search(target instanceof HTMLSelectElement ? 0 : TYPING_MS));
delegate("click", "#pause", () => {
  isPaused = !isPaused;
  drawState();
  refresh();
});
for (const type of ["pointerover", "pointerleave", "focusin"]) list.addEventListener(type, drawState);

for (const name of FIELDS) byId(name).value = asked().get(name) ?? "";
drawChoices();
drawNarrowing();

// The search works without these two, and reports what is wrong.
poll(() => rest("GET", "requests/coverage/"), drawSampling, CHOICES_MS, () => null);
poll(() => rest("GET", "patterns/"), ({ results }) => {
  patterns = results;
  drawChoices();
}, CHOICES_MS, () => null);
