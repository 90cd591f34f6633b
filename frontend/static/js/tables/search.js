// The scan and query form. A search is a query string: the form shows one, gives one back, and one becomes a request.

import { byId } from "../lib/dom.js";
import { numberIn } from "../lib/number_fields.js";
import { filterParameters, showFilter } from "./filter.js";
import { keyCondition, keyConditionInput } from "./key_condition.js";
import { readMoment, showMoment } from "./moment.js";
import { cursorFromParameters, sourceOf } from "../lib/current_table.js";
import { checkShape, isObject } from "../lib/values.js";

const PAGE_SIZE = 25;

export const form = document.getElementById("search");
const fields = form.elements;
const modeButtons = [...form.querySelectorAll("[data-mode]")];

let mode;
let keyInput;

function jsonParameter(search, name) {
  try {
    const parsed = JSON.parse(search.get(name) ?? "{}");
    if (!isObject(parsed)) throw new Error("It must be an object.");
    for (const [placeholder, meaning] of Object.entries(parsed)) checkShape(name === "names" ? { S: meaning } : meaning, placeholder);
    return parsed;
  } catch (error) {
    throw new Error(`The “${name}” in this address cannot be read. ${error.message}`);
  }
}

function showMode() {
  for (const button of modeButtons) button.ariaPressed = button.dataset.mode === mode;
  byId("key-condition").hidden = mode !== "query";
}

function showSource(search) {
  const source = sourceOf(search);
  const isPartial = source.projection !== "ALL";
  keyInput = keyConditionInput(source, search);
  byId("key-condition").replaceChildren(...keyInput.elements);
  fields.consistent.disabled = Boolean(source.is_global);
  if (source.is_global) fields.consistent.checked = false;
  fields.whole.parentElement.hidden = source.is_global || !isPartial;
  fields.whole.checked = search.has("whole");
  byId("source-hint").textContent = [
    source.is_global && "A global index lags behind its table, so it has no consistent reads.",
    isPartial && "This index holds only some attributes. Opening a row loads the whole item from the table.",
  ].filter(Boolean).join(" ");
}

const chosenSource = () => new URLSearchParams(fields.index.value ? { index: fields.index.value } : {});

export function showSearch(search) {
  mode = search.has("partition") ? "query" : "scan";
  // An index that has gone leaves the form on the table. The request is what reports it.
  fields.index.value = search.get("index") ?? "";
  const isKnown = fields.index.selectedIndex >= 0;
  if (!isKnown) fields.index.value = "";
  fields.consistent.checked = search.has("consistent");
  showSource(isKnown ? search : chosenSource());
  fields.size.value = search.get("size") ?? PAGE_SIZE;
  showMoment(search.get("as_of"));
  showMode();
  const filter = search.get("filter") ?? "";
  try {
    showFilter(filter, ["names", "values"].flatMap((name) => Object.entries(jsonParameter(search, name))));
  } catch (error) {
    showFilter(filter);
    throw error;
  }
}

export function readSearch() {
  const search = new URLSearchParams([...chosenSource(), ...(mode === "query" ? keyInput.read() : []), ...filterParameters()]);
  if (fields.consistent.checked) search.set("consistent", "1");
  if (fields.whole.checked) search.set("whole", "1");
  if (readMoment()) search.set("as_of", readMoment());
  if (numberIn(fields.size) !== PAGE_SIZE) search.set("size", numberIn(fields.size));
  return search;
}

/** The REST verb and body for a search. */
export function toRequest(search) {
  const names = jsonParameter(search, "names");
  const values = jsonParameter(search, "values");
  const source = sourceOf(search);
  const body = {
    IndexName: source.name,
    Select: search.has("whole") ? "ALL_ATTRIBUTES" : undefined,
    Limit: Number(search.get("size") ?? PAGE_SIZE) || PAGE_SIZE,
    ConsistentRead: search.has("consistent"),
    ReturnConsumedCapacity: "TOTAL",
    FilterExpression: search.get("filter") ?? undefined,
    ExclusiveStartKey: cursorFromParameters(source, search),
    as_of: search.get("as_of") ?? undefined,
  };
  if (search.has("partition")) {
    body.KeyConditionExpression = keyCondition(source, search, names, values);
    body.ScanIndexForward = search.get("order") !== "descending";
  }
  if (Object.keys(names).length) body.ExpressionAttributeNames = names;
  if (Object.keys(values).length) body.ExpressionAttributeValues = values;
  return [search.has("partition") ? "query" : "scan", body];
}

/** A search as the actions of actions.js take it. */
export function toTarget(search) {
  const [verb, { Limit, ExclusiveStartKey, ReturnConsumedCapacity, as_of: asOf, ...request }] = toRequest(search);
  return { operation: verb === "query" ? "Query" : "Scan", request, asOf };
}

for (const button of modeButtons) {
  button.addEventListener("click", () => {
    mode = button.dataset.mode;
    showMode();
    if (mode === "query") byId("partition").focus();
  });
}
fields.index.addEventListener("change", () => showSource(chosenSource()));
