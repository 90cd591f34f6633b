// The dialog that makes or changes a trigger.

import { confirmDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { Edit } from "../lib/edits.js";
import { choice, field, menu, numberField, textField } from "../lib/fields.js";
import { refusal } from "../lib/forms.js";
import { rest } from "../lib/rest.js";

const BLANK = { window_s: 0, concurrency: 1, timeout_s: 30, filters: [] };
const LABELS = {
  url: "URL",
  batch_size: "Batch size",
  window_s: "Window (s)",
  concurrency: "Batches at once",
  timeout_s: "Timeout (s)",
  filters: "Filters",
  partial_failures: "Heed batchItemFailures in the reply",
  max_retries: "Most retries",
  max_age_s: "Greatest age (s)",
  failure_queue: "Failure queue",
  bisect: "Halve a batch that fails",
};

function patternsIn(text) {
  try {
    return text.split("\n").filter((line) => line.trim()).map((line) => JSON.parse(line));
  } catch {
    throw refusal("filters", "Each line must be one pattern in JSON.");
  }
}

function settingsOf(form, isStream) {
  const number = (name) => (form.get(name).trim() ? Number(form.get(name)) : null);
  const url = form.get("url").trim();
  return {
    // The stored URL never reaches the page, so an empty box leaves it alone.
    ...(form.has("forget") ? { url: "" } : url && { url }),
    ...(number("batch_size") !== null && { batch_size: number("batch_size") }),
    window_s: number("window_s"),
    concurrency: number("concurrency"),
    timeout_s: number("timeout_s"),
    filters: patternsIn(form.get("filters")),
    partial_failures: form.has("partial_failures"),
    ...(isStream && {
      max_retries: number("max_retries"),
      max_age_s: number("max_age_s"),
      failure_queue: form.get("failure_queue").trim() || null,
      bisect: form.has("bisect"),
    }),
  };
}

function create(form) {
  const isStream = form.get("kind") !== "queue";
  const source = isStream ? { table: form.get("source"), start: form.get("kind") } : { queue: form.get("source") };
  return rest("POST", "triggers/", { name: form.get("name"), ...source, ...settingsOf(form, isStream) });
}

function sourceFields({ name, table, queue, start }, ofStreams) {
  const kinds = [["latest", "A stream, from now"], ["oldest", "A stream, from its start"], ["queue", "A queue"]];
  const onchange = ({ target }) => { ofStreams.hidden = target.value === "queue"; };
  return h("div", { class: "row" },
    textField("Name", null, { name: "name", value: name, required: true }),
    field("Reads", menu({ name: "kind", onchange }, kinds, queue ? "queue" : start)),
    textField("Table or queue", null, { name: "source", value: table ?? queue, required: true, "data-member": "table queue" }));
}

/** `given` is a trigger to change, or what is known of a new one. Resolves to whether it was saved. */
export function editTrigger(given) {
  const trigger = { ...BLANK, ...given };
  const isNew = !trigger.state;
  const number = (name, more) => numberField(LABELS[name], null, { name, value: trigger[name], ...more });
  const tick = (name) => choice(LABELS[name], { name, checked: trigger[name] });
  const seen = Object.fromEntries(Object.keys(LABELS).map((name) => [name, trigger[name === "url" ? "url_version" : name]]));
  const edit = new Edit(seen, { labels: LABELS, words: (value) => (Array.isArray(value) ? JSON.stringify(value) : String(value)) });
  const send = (changes, was) => rest("PATCH", `triggers/${trigger.name}/`, { ...changes, seen: was });
  const unlimited = { required: false, placeholder: "No limit" };
  const ofStreams = h("div", { class: "stack", hidden: Boolean(trigger.queue) },
    h("div", { class: "row" }, number("max_retries", unlimited), number("max_age_s", unlimited),
      textField(LABELS.failure_queue, null, { name: "failure_queue", value: trigger.failure_queue, placeholder: "None" })),
    tick("bisect"));
  return confirmDialog({
    title: isNew ? "New trigger" : `Change ${trigger.name}`,
    subject: trigger.name,
    confirmLabel: "Save",
    body: h("div", { class: "stack trigger-settings" },
      isNew && sourceFields(trigger, ofStreams),
      h("div", { class: "stack", "data-needs": "admin" },
        field("URL (optional)", h("input", { name: "url", type: "url", autocomplete: "off", "data-no-draft": true, placeholder: trigger.url }),
          trigger.url ? "Leave it empty to keep the present one." : "It gets each event. Without one, ringside trigger runs your handler."),
        trigger.url && choice("Remove the URL", { name: "forget" })),
      h("div", { class: "row" }, number("batch_size", { required: !isNew, placeholder: "As in Lambda" }), number("window_s"), number("concurrency"), number("timeout_s")),
      field("Filters (optional)", h("textarea", { name: "filters", class: "mono", rows: 2, spellcheck: "false" }, trigger.filters.map((one) => JSON.stringify(one)).join("\n")),
        'One pattern on each line, such as {"eventName": ["INSERT"]}.'),
      tick("partial_failures"),
      ofStreams,
      edit.notice),
    action: (form) => (isNew ? create(form) : edit.save(settingsOf(form, Boolean(trigger.table)), send)),
  });
}
