// The triggers, the batches that block them, and the triggers that imported files offer.

import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { card, cardHeader, empty, notice, status, toast } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest, restPages } from "../lib/rest.js";
import { actionsColumn, dataTable, numberColumn, scroller } from "../lib/table.js";
import { count, duration, moment } from "../lib/words.js";
import { editTrigger } from "./form.js";

const REFRESH_MS = 2000;
const SHOWN_BATCHES = 5;
const LATE_S = 30;
const STATES = {
  current: ["ok", "Up to date"],
  behind: ["info", "Delivering", "play"],
  blocked: ["error", "Blocked"],
  troubled: ["error", "Cannot go on"],
  unattended: ["warning", "No handler"],
  paused: ["info", "Paused", "pause"],
};
let triggers = [];
let offers = [];

const hint = (...words) => h("p", { class: "hint" }, words);

const button = (action, label, name, batch) =>
  h("button", { type: "button", class: "button small", "data-action": action, "data-key": action, "data-name": name, "data-batch": batch, "data-needs": "operator" }, label);

const source = ({ table, queue }) => (table
  ? ["Stream of ", h("a", { href: `/tables/${encodeURIComponent(table)}/` }, table)]
  : ["Queue ", h("a", { href: `/queues/${encodeURIComponent(queue)}/` }, queue)]);

function state(trigger) {
  const isLate = trigger.state === "behind" && trigger.lag_s > LATE_S + trigger.window_s;
  return [
    isLate ? status("warning", "Behind") : status(...STATES[trigger.state]),
    trigger.problem && hint(trigger.problem),
    trigger.state === "unattended" && hint("Run ", h("code", {}, `ringside trigger ${trigger.name}`), " with your handler."),
    trigger.last_error && trigger.blocking.length === 0 && hint(`Last error, at ${moment(trigger.last_error_at)}: ${trigger.last_error.slice(0, 200)}`),
  ];
}

const lag = ({ lag_s: lagS, problem }) => (lagS === null ? h("span", { class: "muted" }, problem ? "Unknown" : "None") : duration(lagS));

const COLUMNS = [
  { title: "Trigger", cell: (trigger) => [trigger.name, hint(source(trigger), trigger.url && ` to ${trigger.url}`)] },
  { title: "State", cell: state },
  { title: "Lag", class: "number", cell: lag },
  numberColumn("Delivered", ({ delivered }) => delivered),
  numberColumn("Filtered", ({ filtered }) => filtered),
  numberColumn("Given up", ({ discarded }) => discarded),
  actionsColumn(({ name, enabled }) => [button("toggle", enabled ? "Pause" : "Resume", name), " ", button("edit", "Edit", name), " ", button("remove", "Delete", name)]),
];

const summary = ({ eventName, dynamodb, body }) => (dynamodb ? `${eventName} ${JSON.stringify(dynamodb.Keys)}` : body);

const recordDetails = (id, record) => h("details", { id, open: byId(id)?.open },
  h("summary", { class: "truncate mono" }, summary(record)),
  h("pre", { tabindex: 0 }, JSON.stringify(record, null, 2)));

function blockingCard({ name, table }, { id, size, attempts, error, since, records }) {
  const title = `A batch ${table ? "blocks" : "failed in"} ${name}`;
  const note = `${count(size, "record")}, since ${moment(since)}${attempts ? `, after ${count(attempts, "try", "tries")}` : ""}`;
  return h("div", { class: "card blocking", "data-key": `${name} ${id}` },
    cardHeader(title, note, button("retry", "Send again", name, id), button("skip", "Skip", name, id)),
    h("div", { class: "card-body stack tight" },
      notice("error", error),
      records.map((record, place) => recordDetails(`record-${name}-${id}-${place}`, record)),
      size > records.length && hint(`And ${count(size - records.length, "more record")}.`)));
}

const blocking = (trigger) => [
  trigger.blocking.slice(0, SHOWN_BATCHES).map((batch) => blockingCard(trigger, batch)),
  trigger.blocking.length > SHOWN_BATCHES && hint(`${trigger.name} has ${count(trigger.blocking.length - SHOWN_BATCHES, "more such batch", "more such batches")}.`),
];

const OFFER_COLUMNS = [
  { title: "Trigger", cell: ({ trigger }) => trigger.name },
  { title: "Reads", cell: ({ trigger: { table, queue } }) => (table ? `Stream of ${table}` : `Queue ${queue}`) },
  { title: "Design", cell: ({ design, design_name: name }) => h("a", { href: `/designs/${design}/` }, name) },
  actionsColumn(({ trigger }) => button("add", "Add", trigger.name)),
];

const offered = () => offers.length > 0 && card("From imported files", "Deploy the design, and make its queues, before you add one.",
  scroller(dataTable(OFFER_COLUMNS, offers, { key: ({ trigger }) => trigger.name }), "Offered triggers"));

const load = () => Promise.all([restPages("triggers/"), restPages("designs/triggers/")]);

const refresh = poll(load, ([{ found }, imported]) => {
  triggers = found;
  offers = imported.found;
  show("triggers", found.length > 0
    ? dataTable(COLUMNS, found, { key: ({ name }) => name })
    : empty("stream", "No triggers yet", ["Create one here, or with ", h("code", {}, "ringside trigger NAME --table TABLE --handler app.handler"), "."]));
  show("details", found.map(blocking), offered());
}, REFRESH_MS);

function afterSkip({ table, failure_queue: failureQueue }) {
  if (!table) return "Its messages are deleted.";
  return `The handler never gets its records again. ${failureQueue ? `The queue ${failureQueue} is told where they are.` : "This trigger has no failure queue."}`;
}

const ACTIONS = {
  create: () => editTrigger({}),
  add: editTrigger,
  edit: editTrigger,
  toggle: ({ name, enabled }) => rest("PATCH", `triggers/${name}/`, { enabled: !enabled }),
  async retry({ name, state: now }, batch) {
    await rest("POST", `triggers/${name}/retry/`, { batch });
    toast(now === "blocked" ? "The batch is sent again." : "The batch is sent again once the trigger runs.", "info");
  },
  skip: (trigger, batch) => confirmDialog({
    title: "Skip this batch?",
    body: afterSkip(trigger),
    confirmLabel: "Skip",
    danger: true,
    action: () => rest("POST", `triggers/${trigger.name}/skip/`, { batch }),
  }),
  remove: ({ name }) => confirmDialog({
    title: `Delete ${name}?`,
    body: "Its place is lost. The records stay in their stream or queue.",
    confirmLabel: "Delete",
    danger: true,
    action: () => rest("DELETE", `triggers/${name}/`),
  }),
};

const named = (wanted) => [...triggers, ...offers.map(({ trigger }) => trigger)].find(({ name }) => name === wanted);

onAction("[data-action]", ({ dataset }) => ACTIONS[dataset.action](named(dataset.name), dataset.batch).finally(refresh));
