// The Items tab: runs the search in the address and shows one page of it.
// DynamoDB pages only forward, so each history entry keeps the addresses of the pages before it.

import { byId, h } from "../lib/dom.js";
import { markSiblings } from "../leaderless/marks.js";
import { keepDraft } from "../lib/drafts.js";
import { onSubmit } from "../lib/forms.js";
import { zonedMoment } from "../lib/moments.js";
import { empty, toast } from "../lib/parts.js";
import { latest } from "../lib/polling.js";
import { counted, exact } from "../lib/words.js";
import { may } from "../lib/roles.js";
import { addArrows } from "./arrows.js";
import { isEditing, makeEditable } from "./cells.js";
import { suggestAttributes } from "./filter.js";
import { markSaved } from "./saved_searches.js";
import { failure, grid } from "./results.js";
import { form, readSearch, showSearch, toRequest, toTarget } from "./search.js";
import { addSelection } from "./selection.js";
import { showToolbar } from "./toolbar.js";
import { call, cursorToParameters, historyUrl, indexKeys, itemUrl, keys, rememberSearch, replication, searchUrl, sourceOf } from "../lib/current_table.js";

const [results, rows, cost, pageNumber, previous, next] =
  ["results", "rows", "cost", "page-number", "previous", "next"].map(byId);

let nextKey;

const currentSearch = () => new URLSearchParams(location.search);
const trail = () => history.state?.trail ?? [];

function fromStart(search) {
  return new URLSearchParams([...search].filter(([name]) => !name.startsWith("after_")));
}

function nothingFound(reply, search) {
  if (reply.LastEvaluatedKey) return empty("search", "Nothing on this page matches", "The filter left out every item that was read. Later pages may hold matches.");
  if (reply.ScannedCount) return empty("search", "No item matches the filter", `It left out the ${counted(reply.ScannedCount, "item")} on this page, which is the last.`);
  if (search.has("after_partition")) return empty("check", "No more items", "The page before this one was the last.");
  if (search.has("partition")) return empty("key", "No item has this key", "Keys match exactly: check the case and any spaces.");
  if (search.has("as_of")) return empty("table", "There were no items then", "Try a later moment.");
  if (search.get("index")) return empty("table", "This index is empty", "It holds only the items that have every one of its key attributes.");
  return empty("table", "This table is empty", "Add an item here, or write one with any DynamoDB client.", h("a", { class: "button", href: itemUrl(), "data-needs": "operator" }, "Add the first item"));
}

function showPaging(search) {
  const isFirst = !search.has("after_partition");
  // A link to a later page comes without its trail.
  const isCounted = isFirst || (trail().length > 0 && !new URLSearchParams(trail()[0]).has("after_partition"));
  pageNumber.textContent = isCounted ? `Page ${trail().length + 1}` : "A later page";
  previous.lastChild.textContent = isFirst || trail().length ? "Previous" : "First page";
  previous.ariaDisabled = isFirst;
  next.ariaDisabled = !nextKey;
}

async function ask(fillForm = false) {
  const search = currentSearch();
  results.ariaBusy = true;
  rememberSearch();
  try {
    if (fillForm) showSearch(search);
    return { search, reply: await call(...toRequest(search)) };
  } catch (error) {
    return { search, problem: failure(`The ${search.has("partition") ? "query" : "scan"} failed`, error) };
  }
}

function workOn(search, items) {
  const target = { ...toTarget(search), rows: items };
  showToolbar(target, { refresh });
  suggestAttributes(items);
  if (!items.length) return;
  const table = rows.firstChild;
  const selection = addSelection(table, items, (chosen) => showToolbar({ ...target, keys: chosen.length ? chosen : undefined }, { refresh, clear }));
  addArrows(table);

  function clear() {
    selection.clear();
    selection.focus();
  }
}

function showPast(search) {
  const present = fromStart(search);
  present.delete("as_of");
  byId("past").hidden = !search.has("as_of");
  byId("past-moment").textContent = search.has("as_of") ? zonedMoment(search.get("as_of")) : "";
  byId("present").href = searchUrl(present);
}

function draw({ search, reply, problem }) {
  const isEditable = may("operator") && !search.has("as_of");
  const adorn = (cell, item, name) => isEditable && makeEditable(cell, item, name, reply.Items);
  nextKey = reply?.LastEvaluatedKey;
  // The editor would open the present item, which may be another or none.
  const urlOf = search.has("as_of") ? (item) => historyUrl(item, search.get("as_of")) : itemUrl;
  rows.replaceChildren(problem ?? (reply.Count ? grid(reply.Items, keys, indexKeys(sourceOf(search)), adorn, urlOf) : nothingFound(reply, search)));
  cost.textContent = problem ? "" : [
    `${exact(reply.Count)} returned`,
    `${exact(reply.ScannedCount)} scanned`,
    counted(reply.ConsumedCapacity.CapacityUnits, "read unit"),
    replication ? `R=${replication.R}` : search.has("as_of") ? "from history" : search.has("consistent") ? "consistent" : "eventually consistent",
  ].join(" · ");
  if (problem) showToolbar();
  else workOn(search, reply.Items);
  byId("edit-hint").hidden = !isEditable || !rows.querySelector(".editable");
  markSaved(fromStart(search));
  showPast(search);
  showPaging(search);
  results.ariaBusy = false;
  if (replication && reply?.Count) markSiblings(rows.firstChild).catch((error) => toast(`Items with siblings are not marked. ${error.message}`, "warning"));
}

const run = latest(ask, draw, () => {});
const refresh = () => isEditing() || run();

function go(search, newTrail) {
  if (isEditing()) return;
  const isSame = `${search}` === `${currentSearch()}`;
  history[isSame ? "replaceState" : "pushState"]({ trail: newTrail }, "", `${search}` ? `?${search}` : location.pathname);
  run();
}

const isReady = (button) => button.ariaDisabled !== "true" && results.ariaBusy !== "true";

onSubmit(form, () => {
  draft.forget();
  go(readSearch(), []);
});
next.addEventListener("click", () => {
  if (!isReady(next)) return;
  const search = currentSearch();
  go(new URLSearchParams([...fromStart(search), ...cursorToParameters(sourceOf(search), nextKey)]), [...trail(), location.search]);
});
previous.addEventListener("click", () => {
  if (!isReady(previous)) return;
  go(trail().length ? new URLSearchParams(trail().at(-1)) : fromStart(currentSearch()), trail().slice(0, -1));
});
addEventListener("popstate", () => run(true));
// Back from the editor, a page that the browser kept would show the item as it was.
addEventListener("pageshow", (event) => event.persisted && refresh());

run(true);
const draft = keepDraft(form);
