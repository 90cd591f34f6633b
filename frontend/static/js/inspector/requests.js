// The form that reads or writes the inspected key from a chosen zone, and the trace that comes of it.

import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, icon, show } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { follow } from "../lib/feed.js";
import { onSubmit } from "../lib/forms.js";
import { notice } from "../lib/parts.js";
import { count, milliseconds } from "../lib/words.js";
import { call, keys, replication } from "../lib/current_table.js";
import { checkShape, isObject } from "../lib/values.js";
import { itemLines } from "./holdings.js";
import { timeline } from "./timeline.js";

const VERBS = { get: "Read", put: "Write", delete: "Delete" };
const EXAMPLE = { note: { S: "hello" } };

const [form, zone, consistent, attributes, withContext] =
  ["request", "zone", "consistent", "attributes", "with-context"].map(byId);
let context = null;
let isEdited = false;
let draft;

const isKey = (name) => keys.some((key) => key.name === name);

/** Start the text to write from what the key holds, unless somebody has typed there. */
export function suggest(item) {
  if (isEdited || document.activeElement === attributes) return;
  const lines = Object.entries(item ?? EXAMPLE).filter(([name]) => !isKey(name)).map((entry) => `\n  ${entry.map((part) => JSON.stringify(part)).join(": ")}`);
  attributes.value = `{${lines.join(",")}\n}`;
  draft.forget();
}

function typedAttributes() {
  let typed;
  try {
    typed = JSON.parse(attributes.value);
  } catch (error) {
    throw new Error(`The attributes are not JSON: ${error.message}`);
  }
  if (!isObject(typed)) throw new Error(`The attributes must be an object, such as ${JSON.stringify(EXAMPLE)}.`);
  for (const [name, value] of Object.entries(typed)) {
    if (isKey(name)) throw new Error(`Leave out ${name}: the key is the one that you are inspecting.`);
    checkShape(value, name);
  }
  return typed;
}

function bodyOf(operation, key) {
  const common = { operation, zone: zone.value || undefined };
  if (operation === "get") return { ...common, Key: key, ConsistentRead: consistent?.checked };
  const seen = context && withContext?.checked ? { context } : {};
  return { ...common, ...seen, ...(operation === "put" ? { Item: { ...typedAttributes(), ...key } } : { Key: key }) };
}

function result(operation, { reply, error }) {
  if (error) return h("div", { class: "card-footer" }, notice("error", h("strong", {}, error.code), ` ${error.detail}`));
  if (operation !== "get") return null;
  const { versions } = reply;
  return h("div", { id: "returned", class: "card-footer returned" },
    h("h3", {}, versions.length === 0 ? "The read found no item" : `The read returned ${count(versions.length, "version")}`),
    versions.map(({ Item: item }) => h("div", { class: "held" }, itemLines(item))));
}

async function send(body) {
  const { operation } = body;
  show("trace-summary", h("span", { class: "muted small" }, "Waiting for every node to answer or time out…"));
  const trace = await call("trace", body);
  if (replication && operation === "get" && trace.reply) {
    context = trace.reply.context;
    if (withContext.disabled) Object.assign(withContext, { disabled: false, checked: true });
  }
  const tone = trace.error ? "error" : "ok";
  show("trace-summary",
    h("span", { class: ["badge", tone] }, icon(tone), `${VERBS[operation]} ${trace.error ? "failed" : "succeeded"}`),
    h("span", { class: "muted small" }, `in ${milliseconds(trace.answered_ms)}, with ${count(trace.calls.length + trace.omitted_calls, "call")} to nodes`));
  show("trace", timeline(trace), result(operation, trace));
}

function rememberChoices() {
  const url = new URL(location);
  for (const [name, value] of [["zone", zone.value], ["read", consistent?.checked === false && "eventual"]]) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(null, "", url);
}

/** `sent()` is called after each request. */
export function offerRequests(key, parameters, sent) {
  if (consistent) consistent.checked = parameters.get("read") !== "eventual";
  follow("health", ({ zones }) => show("zone",
    h("option", { value: "" }, "Any zone that works"),
    zones.map(({ name, works }) => h("option", { value: name, "data-key": name, selected: name === parameters.get("zone") }, works ? name : `${name} (no majority)`))));
  attributes.addEventListener("input", () => (isEdited = true));
  form.addEventListener("change", rememberChoices);
  draft = keepDraft(form);

  async function perform(operation) {
    try {
      await send(bodyOf(operation, key));
    } catch (error) {
      show("trace-summary");
      throw error;
    } finally {
      sent();
    }
    if (operation === "put") draft.forget();
  }

  onSubmit(form, (_values, { value: operation }) => (operation === "delete"
    ? confirmDialog({ title: "Delete this item?", body: "This is a real delete.", confirmLabel: "Delete", danger: true, action: () => perform(operation) })
    : perform(operation)), byId("request-problem"));
}
