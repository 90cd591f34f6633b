// The Changes tab: who wrote between two moments, the items that changed, and asking for an undo.

import { call, historyUrl, keyToParameters, tableName } from "../lib/current_table.js";
import { byId, delegate, h, icon, show } from "../lib/dom.js";
import { explain, onAction, onSubmit } from "../lib/forms.js";
import { momentInput, showTime, timeZone } from "../lib/moments.js";
import { badge, empty } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { may } from "../lib/roles.js";
import { tableHead } from "../lib/table.js";
import { counted, exact, moment, sentence } from "../lib/words.js";
import { changeBadge, differences, showKey } from "./differences.js";
import { addUp, filtersIn, summaryTable } from "./summary.js";
import { writerInShort, writerName } from "./writers.js";

const PAGE_ITEMS = 50;
// A huge history is gone through only as far as the user asks.
const CALLS_PER_CLICK = 15;
const BRIEFLY = { lines: 4, characters: 80 };

const [form, rows, undoChosen, undoAll] = ["between", "rows", "undo-chosen", "undo-all"].map(byId);
const [from, to] = ["since", "until"].map((id) => momentInput(byId(id)));
const canUndo = may("operator");

/** What is shown. A slow reply for an earlier one is dropped. */
let view;

const urlOf = (parameters) => `${location.pathname}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value !== undefined))}`;
const filteredUrl = (filters) => urlOf({ ...view.moments, ...filters });
const boxes = () => [...rows.querySelectorAll("tbody input:enabled")];
const chosenKeys = () => boxes().filter((box) => box.checked).map((box) => view.found[box.value].Key);

/** Follows `part.next` until `take(page)` has had enough. */
async function readOn(part, path, take) {
  for (let calls = 0; part.next && calls < CALLS_PER_CLICK; calls++) {
    const page = await rest("GET", `tables/${tableName}/${path}/${part.next}`);
    if (part !== view && part !== view.summary) return;
    part.next = page.next && new URL(page.next).search;
    if (take(page)) return;
  }
}

function drawSummary() {
  const { shares, next } = view.summary;
  const nobody = next ? h("p", { class: "card-body muted" }, "No write so far.") : empty("check", null, "Nothing was written between these moments.");
  byId("writers").replaceChildren(shares.size > 0 ? summaryTable([...shares.values()], view.filters, filteredUrl) : nobody);
  byId("count-on").parentElement.hidden = !next;
}

async function count() {
  const { summary } = view;
  if (summary.isCounting) return;
  summary.isCounting = true;
  try {
    await readOn(summary, "changes/summary", (page) => {
      addUp(summary.shares, page.results);
      drawSummary();
    });
  } finally {
    summary.isCounting = false;
  }
}

function changeRow(change, place) {
  const { Key: key, overwritten_by: other } = change;
  const named = keyToParameters(key).map(([, text]) => text).join(", ");
  return h("tr", {},
    canUndo && h("td", { class: "choose" }, h("input", { type: "checkbox", value: place, disabled: Boolean(other), "aria-label": `Select ${named}` })),
    h("th", { scope: "row" }, h("a", { href: historyUrl(key) }, showKey(key))),
    h("td", {}, changeBadge(change.change)),
    h("td", { class: "difference" }, differences(change.OldItem, change.Item, BRIEFLY)),
    h("td", {}, change.writers.map((writer) => h("p", {}, writerInShort(writer))),
      other && badge("warning", `Written since by ${writerName(other)}`, "warning")),
    h("td", {}, showTime(change.at), change.writes > 1 && h("p", { class: "hint" }, `The last of ${exact(change.writes)} writes`)));
}

function drawChoice() {
  const { length } = chosenKeys();
  undoChosen.hidden = length === 0;
  undoAll.hidden = length > 0 || view.found.length === 0;
  undoChosen.lastChild.textContent = `Undo ${exact(length)} selected…`;
  const all = byId("choose-all");
  if (all) Object.assign(all, { checked: length > 0 && length === boxes().length, indeterminate: length > 0 && length < boxes().length });
}

function drawChanges(added) {
  const { found, next } = view;
  if (found.length === 0) {
    const words = next ? "None in the part of the history that has been searched." : "No item differs between these moments by such writes.";
    rows.replaceChildren(empty("search", null, words));
  } else if (found.length === added.length) {
    const all = canUndo && { title: h("input", { type: "checkbox", id: "choose-all", "aria-label": "Select all that are shown" }), class: "choose" };
    rows.replaceChildren(h("table", { class: "data changes" }, tableHead([all, "Item", "Change", "Difference", "Writer", "When"]), h("tbody")));
  }
  rows.querySelector("tbody")?.append(...added.map((change, place) => changeRow(change, found.length - added.length + place)));
  show("tally", next ? `The first ${exact(found.length)}` : counted(found.length, "item"));
  byId("more").parentElement.hidden = !next;
  drawChoice();
}

function drawFilters() {
  show("filters", Object.entries(view.filters).map(([name, value]) => {
    const { [name]: _, ...others } = view.filters;
    const words = `${sentence(name.replace("_", " "))}: ${value || "none"}`;
    // A job's number means nothing without its kind.
    if (name === "kind") delete others.job;
    return h("a", { class: "button small", href: filteredUrl(others), "data-filter": true, "aria-label": `Remove the filter ${words}` }, words, icon("close"));
  }));
}

/** The first reply says which moments "the last hour" and "now" are. All that follows is about those. */
function pin({ since, until }) {
  view.moments = { since, until };
  from.show(since);
  show("span", `After ${moment(since)}, up to ${moment(until)}`);
  drawFilters();
  const id = `${since} ${until}`;
  if (view.summary?.id === id) drawSummary();
  else {
    view.summary = { id, shares: new Map(), next: `?${new URLSearchParams(view.moments)}` };
    byId("writers").replaceChildren(h("p", { class: "card-body muted" }, "Counting…"));
  }
  count().catch(report);
}

function list() {
  const wanted = view.found.length + PAGE_ITEMS;
  return readOn(view, "changes", (page) => {
    if (!view.moments) pin(page);
    view.found.push(...page.results);
    drawChanges(page.results);
    return view.found.length >= wanted;
  });
}

const report = (error) => show("problem", explain(error));

async function open() {
  const search = new URLSearchParams(location.search);
  const asked = Object.fromEntries([...search].filter(([name]) => name === "since" || name === "until"));
  const filters = filtersIn(search);
  const mine = { filters, found: [], summary: view?.summary, next: `?${new URLSearchParams({ ...asked, ...filters, page_size: PAGE_ITEMS })}` };
  view = mine;
  from.show(asked.since);
  to.show(asked.until);
  for (const id of ["problem", "tally"]) show(id);
  rows.replaceChildren(h("p", { class: "card-body muted" }, "Searching…"));
  byId("more").parentElement.hidden = true;
  byId("results").hidden = false;
  drawChoice();
  try {
    await list();
  } catch (error) {
    if (view !== mine) return;
    byId("results").hidden = !view.moments;
    report(error);
  }
}

function go(url) {
  history.pushState(null, "", url);
  open();
}

async function undo(chosen) {
  const { id } = await call("undo", { ...view.moments, ...view.filters, Keys: chosen });
  location.assign(`/bulk-edits/${id}/`);
}

/** No further back than the history goes. */
function recently(minutes) {
  const since = Math.max(Date.now() - minutes * 60_000, Date.parse(form.dataset.earliest));
  go(urlOf({ since: new Date(since).toISOString(), ...view.filters }));
}

onSubmit(form, () => go(urlOf({ since: from.read(), until: to.read(), ...view.filters })));
onAction("[data-minutes]", ({ dataset }) => recently(Number(dataset.minutes)));
onAction("#more", list);
onAction("#count-on", count);
onAction("#undo-all", () => undo());
onAction("#undo-chosen", () => undo(chosenKeys()));
delegate("click", "[data-filter]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
});
delegate("change", "#rows input", ({ id, checked }) => {
  if (id === "choose-all") for (const box of boxes()) box.checked = checked;
  drawChoice();
});
addEventListener("popstate", open);

show("zone", `Times are local (${timeZone()}). Without an end, it is now.`);
open();
