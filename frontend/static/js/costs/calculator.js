// The quick calculator. Its inputs are in the URL, so a result can be shared.

import { h } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { card } from "../lib/parts.js";
import { latest } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { assumptionControls } from "./assumptions.js";
import { drawEstimate } from "./estimate.js";
import { check, control, readUrl, valuesOf, writeUrl } from "./fields.js";
import { problemOf } from "./parts.js";

const MAX_ITEM_BYTES = 409600;

const form = document.getElementById("inputs");
const result = document.getElementById("result");
const assumptions = assumptionControls(false);
const workload = h("div", { class: "card-body cost-fields" }, [
  { name: "item", label: "Paste an item", rows: 3, placeholder: '{"id": "u-1", "name": "Ada"}', hint: "Plain or DynamoDB JSON. Or give its size." },
  { name: "item_bytes", label: "Item size, bytes", value: 1000, min: 1, max: MAX_ITEM_BYTES, step: 1, required: true },
  { name: "item_count", label: "Items stored", value: 1000000, step: 1 },
  { name: "reads_per_s", label: "Reads a second", value: 100 },
  { name: "writes_per_s", label: "Writes a second", value: 10 },
  { name: "consistency", label: "Reads are", options: [["eventual", "Eventual"], ["strong", "Consistent"], ["transactional", "Transactional"]] },
  { name: "items_per_read", label: "Items a read", value: 1, min: 1, step: 1 },
  { name: "global_indexes", label: "Global indexes", value: 0, max: 20, step: 1 },
  { name: "entry_bytes", label: "Index entry, bytes", placeholder: "The whole item", min: 1, max: MAX_ITEM_BYTES, step: 1 },
  { name: "expiries_per_s", label: "TTL deletes a second", value: 0 },
  { name: "transactional_writes", label: "Transactional writes", type: "checkbox" },
].map(control));

const refresh = latest(() => {
  form.elements.item_bytes.disabled = form.elements.namedItem("item").value.trim() !== "";
  check(form);
  return rest("POST", "costs/calculate/", { ...valuesOf(workload), assumptions: valuesOf(assumptions) });
}, (estimate) => {
  // The size also stands in for an item that is too long for the URL.
  if (form.elements.item_bytes.disabled) form.elements.item_bytes.value = estimate.item_bytes;
  writeUrl(form);
  drawEstimate(result, estimate);
}, problemOf(result, form));

form.append(card("Workload", null, workload), card("Billing", null, assumptions));
form.addEventListener("input", refresh);
form.addEventListener("submit", (event) => event.preventDefault());
readUrl(form);
keepDraft(form);
refresh();
