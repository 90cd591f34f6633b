// A queue's settings: as a form, and as a list of facts.

import { confirmDialog } from "../lib/dialogs.js";
import { h, pageData } from "../lib/dom.js";
import { Edit } from "../lib/edits.js";
import { choice, numberField, textField } from "../lib/fields.js";
import { count, figure, moment } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { queueLink } from "./parts.js";

const { limits, defaults } = pageData("facts");

const SETTINGS = [
  { name: "visibility_s", label: "Visibility timeout", hint: "How long a receive hides a message." },
  { name: "delay_s", label: "Delay", hint: "How long a new message stays hidden." },
  { name: "wait_s", label: "Long poll", hint: "How long a receive waits for one." },
  { name: "retention_s", label: "Retention", hint: "Older messages are deleted." },
  { name: "max_message_bytes", label: "Largest message", unit: "bytes", hint: "With its attributes." },
];

/** A length of time in the largest unit that holds it exactly. */
function span(seconds) {
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"]].find(([one]) => seconds && seconds % one === 0) ?? [1, "second"];
  return count(seconds / size, unit);
}

export function limitedField(name, label, hint, value) {
  const { low, high } = limits[name];
  return numberField(label, `${hint} ${figure(low)} to ${figure(high)}.`, { name, min: low, max: high, value });
}

const fields = (queue, deadLettersHint) => h("div", { class: "stack queue-settings" },
  h("div", { class: "columns" },
    SETTINGS.map(({ name, label, hint, unit = "seconds" }) => limitedField(name, `${label} (${unit})`, hint, queue[name]))),
  h("div", { class: "columns" },
    textField("Dead-letter queue (optional)", deadLettersHint, { name: "dead_letters", value: queue.dead_letters?.queue, "data-member": "queue" }),
    limitedField("max_receives", "Receives allowed", "Then a message goes there.", (queue.dead_letters ?? defaults).max_receives)));

const fifoFields = (queue, isShown) => h("div", { class: "stack", hidden: !isShown },
  choice("Without a deduplication id, tell repeats by their body", { type: "checkbox", name: "content_deduplication", checked: queue.content_deduplication }),
  choice("Look for repeats only within each group", { type: "checkbox", name: "deduplication_scope", checked: queue.deduplication_scope === "messageGroup" }));

const readFifo = (form) => ({
  content_deduplication: form.has("content_deduplication"),
  deduplication_scope: form.has("deduplication_scope") ? "messageGroup" : "queue",
});

function read(form, isFifo) {
  const queue = form.get("dead_letters").trim();
  return {
    ...Object.fromEntries(SETTINGS.map(({ name }) => [name, Number(form.get(name))])),
    ...(isFifo && readFifo(form)),
    dead_letters: queue ? { queue, max_receives: Number(form.get("max_receives")) } : null,
  };
}

export function create() {
  const isFifo = (name) => name.trim().endsWith(".fifo");
  const ofFifo = fifoFields(defaults, false);
  const naming = textField("Name", "Up to 80 letters, digits, _ and -. End it with .fifo for a FIFO queue.", { name: "name", required: true });
  naming.addEventListener("input", ({ target }) => { ofFifo.hidden = !isFifo(target.value); });
  return confirmDialog({
    title: "New queue",
    confirmLabel: "Create",
    body: [naming, ofFifo, fields(defaults, "Its name. It is created if it does not exist.")],
    async action(form) {
      const settings = read(form, isFifo(form.get("name")));
      const { name } = await rest("POST", "queues/",
        { name: form.get("name"), ...settings, create_dead_letter_queue: settings.dead_letters !== null });
      location.assign(`/queues/${name}/`);
    },
  });
}

export function edit(queue) {
  const labels = { ...Object.fromEntries(SETTINGS.map(({ name, label }) => [name, label])), dead_letters: "Dead letters" };
  if (queue.fifo) Object.assign(labels, { content_deduplication: "Repeats told by body", deduplication_scope: "Scope of deduplication" });
  const change = new Edit(Object.fromEntries(Object.keys(labels).map((name) => [name, queue[name]])), {
    labels,
    words: (value) => (value.queue ? `To ${value.queue} after ${count(value.max_receives, "receive")}` : typeof value === "number" ? figure(value) : String(value)),
  });
  return confirmDialog({
    title: `Settings of ${queue.name}`,
    confirmLabel: "Save",
    body: [fields(queue, "The name of a queue that exists."), queue.fifo && fifoFields(queue, true), change.notice],
    action: (form) => change.save(read(form, queue.fifo), (changes, seen) => rest("PATCH", `queues/${queue.name}/`, { ...changes, seen })),
  });
}

export function facts(queue) {
  const { dead_letters: policy, sources, tags } = queue;
  const lines = (items) => items.map((item) => h("div", {}, item));
  const { allowed_sources: allowed, move_task: task } = queue;
  return [
    ["Type", queue.fifo ? "FIFO" : "Standard"],
    queue.fifo && ["Deduplication", `By id${queue.content_deduplication ? " or body" : ""}, in ${queue.deduplication_scope === "queue" ? "the whole queue" : "each group"}`],
    ...SETTINGS.map(({ name, label, unit }) => [label, unit ? count(queue[name], "byte") : span(queue[name])]),
    ["Dead letters", policy
      ? ["To ", queue.dead_letter_queue_missing ? policy.queue : queueLink(policy.queue), ` after ${count(policy.max_receives, "receive")}`]
      : "No dead-letter queue"],
    sources.length > 0 && ["Takes those of", lines(sources.map(queueLink))],
    allowed && ["Allowed sources", { allowAll: "Any queue", denyAll: "None" }[allowed.permission] ?? lines(allowed.queues)],
    task && ["Latest move task", lines([`${task.status}: ${figure(task.moved)} of ${count(task.to_move, "message")}`, task.failure, moment(task.started_at)])],
    Object.keys(queue.recorded).length > 0 && ["Recorded, not enforced", lines(Object.entries(queue.recorded).map(([name, value]) => (name === "Policy"
      ? h("details", {}, h("summary", {}, name), h("code", { class: "recorded" }, value))
      : h("span", { class: "recorded" }, `${name}: ${value}`))))],
    Object.keys(tags).length > 0 && ["Tags", lines(Object.entries(tags).map(([key, value]) => `${key}: ${value}`))],
    ["Created", moment(queue.created_at)],
  ].filter(Boolean).map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]);
}
