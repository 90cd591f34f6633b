// The sequences, and a form that takes their numbers.

import { field, tableHead, tableRow } from "../cluster/parts.js";
import { confirmDialog } from "../lib/dialogs.js";
import { delegate, h, icon, pageData, patch } from "../lib/dom.js";
import { NUMBER_FIELD } from "../lib/number_fields.js";
import { clock, duration } from "../lib/words.js";
import { rest } from "../lib/rest.js";

const REFRESH_MS = 2000;
const SHOWN_ANSWERS = 8;
const facts = pageData("facts");
const byId = (id) => document.getElementById(id);
const form = byId("take");
let answers = [];
let turn = 0;

// An id is shown whole, with neither rounding nor separators.
const digits = (number) => h("span", { class: "mono" }, String(number));
const table = (columns, rows) => h("table", { class: "data" }, tableHead(columns),
  h("tbody", {}, rows.map((row) => tableRow(columns, row, { "data-key": row.id ?? row.name }))));
const unlessDamaged = (cell) => (sequence) => (sequence.problem ? "–" : cell(sequence));
const button = (action, label, { name, next }) => h("button",
  { type: "button", class: "button small", "data-action": action, "data-needs": "operator", "data-name": name, "data-next": next, "aria-label": `${label} ${name}` }, label);

const SEQUENCE_COLUMNS = [
  { title: "Name", cell: ({ name, paused, problem }) => [h("strong", {}, name), paused && [" ", h("span", { class: "badge warning" }, "Paused")], problem && h("p", { class: "field-error" }, problem)] },
  { title: "Next number", class: "number", cell: unlessDamaged(({ next }) => digits(next)) },
  { title: "Taken", class: "number", cell: unlessDamaged(({ next, start }) => (next - start).toLocaleString("en")) },
  { title: "Keys kept for", class: "number", cell: unlessDamaged((sequence) => duration(sequence.key_lifetime_s)) },
  {
    title: "Actions",
    class: "end",
    cell: (sequence) => [sequence.paused && [button("resume", "Resume", sequence), " "], button("remove", "Delete", sequence)],
  },
];

const ANSWER_COLUMNS = [
  { title: "Time", cell: ({ at }) => clock(at) },
  { title: "Sequence", cell: ({ name }) => name },
  { title: "Key", cell: ({ key }) => (key ? h("span", { class: "mono truncate", title: key }, key) : h("span", { class: "muted" }, "None")) },
  { title: "Got", cell: ({ number, first, last }) => (number === undefined ? [digits(first), " to ", digits(last)] : digits(number)) },
  { title: "Answer", cell: ({ replayed }) => h("span", { class: ["badge", replayed ? "info" : "ok"] }, icon(replayed ? "redo" : "ok"), replayed ? "Same as before" : "New") },
];

const empty = () => h("div", { class: "empty" }, icon("key"), h("h2", {}, "No sequences yet"),
  h("p", {}, "A sequence numbers invoices, orders or tickets, from many clients at once and across failovers."));

/** The call that the form describes. */
function claim() {
  const { sequence: name, count, key } = Object.fromEntries(new FormData(form));
  const isBlock = Number(count) > 1;
  const body = { ...(isBlock && { count: Number(count) }), ...(key && { idempotency_key: key }) };
  return { name, key, path: `sequences/${name}/${isBlock ? "reserve" : "next"}/`, body };
}

function showCommand() {
  const { path, body } = claim();
  patch(byId("command"), [
    "curl",
    '-H "Authorization: Bearer $RINGSIDE_TOKEN"',
    '-H "Content-Type: application/json"',
    `-d '${JSON.stringify(body).replaceAll("'", "'\\''")}'`,
    `"$RINGSIDE_URL/api/v1/${path}"`,
  ].join(" \\\n  "));
}

async function allSequences() {
  const sequences = [];
  for (let page = 1, more = true; more; page++) {
    const { results, next } = await rest("GET", `sequences/?page=${page}`);
    sequences.push(...results);
    more = Boolean(next);
  }
  return sequences;
}

async function refresh() {
  const mine = ++turn;
  try {
    const sequences = await allSequences();
    if (mine !== turn) return;
    patch(byId("sequences"), sequences.length ? table(SEQUENCE_COLUMNS, sequences) : empty());
    patch(form.elements.sequence, sequences.map(({ name }) => h("option", { value: name, "data-key": name }, name)));
    byId("taking").hidden = !sequences.length;
    showCommand();
    patch(byId("problem"));
  } catch (error) {
    patch(byId("problem"), error.message);
  }
}

async function take(event) {
  event.preventDefault();
  const { name, key, path, body } = claim();
  try {
    const reply = await rest("POST", path, body);
    answers = [{ ...reply, name, key, at: Date.now() / 1000, id: (answers[0]?.id ?? 0) + 1 }, ...answers].slice(0, SHOWN_ANSWERS);
    byId("answers").hidden = false;
    patch(byId("taken"), table(ANSWER_COLUMNS, answers));
    patch(byId("refusal"));
  } catch (error) {
    patch(byId("refusal"), error.message);
  }
  refresh();
}

const ACTIONS = {
  create: () => confirmDialog({
    title: "New sequence",
    confirmLabel: "Create",
    body: [
      field("Name", "Letters, digits, _, . and -.", { name: "name", required: true, autocomplete: "off" }),
      field("First number", "The rest follow it one by one.", { name: "start", ...NUMBER_FIELD, value: 1, min: 0, required: true }),
      field("Keep idempotency keys for (seconds)", "A retry that comes later gets a new number.",
        { name: "lifetime", ...NUMBER_FIELD, value: facts.key_lifetime_s, min: 1, required: true }),
    ],
    async action(fields) {
      const { name } = await rest("POST", "sequences/",
        { name: fields.get("name"), start: Number(fields.get("start")), key_lifetime_s: Number(fields.get("lifetime")) });
      await refresh();
      if (form.elements.sequence.querySelector(`[value="${name}"]`)) form.elements.sequence.value = name;
    },
  }),
  resume: ({ name, next }) => confirmDialog({
    title: `Resume ${name}`,
    confirmLabel: "Resume",
    body: [
      h("p", {}, "It was restored from an older copy, in which its next number was ", digits(next), ". It may have given out more since."),
      field("Next number", "Above the highest that any client has had.", { name: "next", ...NUMBER_FIELD, min: next, required: true }),
    ],
    action: (fields) => rest("POST", `sequences/${name}/resume/`, { next: Number(fields.get("next")) }),
  }),
  remove: ({ name }) => confirmDialog({
    title: `Delete ${name}?`,
    body: "A new sequence of this name would give out the same numbers again.",
    confirmLabel: "Delete",
    danger: true,
    typed: name,
    action: () => rest("DELETE", `sequences/${name}/`),
  }),
};

delegate("click", "[data-action]", ({ dataset }) => ACTIONS[dataset.action](dataset).then(refresh));
form.addEventListener("submit", take);
form.addEventListener("input", showCommand);

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, REFRESH_MS);
}
poll();
