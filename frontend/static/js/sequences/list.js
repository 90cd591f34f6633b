// The sequences, and a form that takes their numbers.

import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, icon, pageData, patch, show } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { numberField, textField } from "../lib/fields.js";
import { onAction, onSubmit } from "../lib/forms.js";
import { empty } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { dataTable } from "../lib/table.js";
import { clock, duration, exact } from "../lib/words.js";
import { regionName } from "../lib/region.js";
import { rest, restPages } from "../lib/rest.js";

const REFRESH_MS = 2000;
const SHOWN_ANSWERS = 8;
const facts = pageData("facts");
const form = byId("take");
let answers = [];
let draft;

// An id is shown whole, with neither rounding nor separators.
const digits = (number) => h("span", { class: "mono" }, String(number));
const unlessDamaged = (cell) => (sequence) => (sequence.problem ? "–" : cell(sequence));
const button = (action, label, { name, next }) => h("button",
  { type: "button", class: "button small", "data-action": action, "data-needs": "operator", "data-name": name, "data-next": next, "aria-label": `${label} ${name}` }, label);

const SEQUENCE_COLUMNS = [
  { title: "Name", cell: ({ name, paused, problem }) => [h("strong", {}, name), paused && [" ", h("span", { class: "badge warning" }, "Paused")], problem && h("p", { class: "field-error" }, problem)] },
  { title: "Next number", class: "number", cell: unlessDamaged(({ next }) => digits(next)) },
  { title: "Taken", class: "number", cell: unlessDamaged(({ next, start }) => exact(next - start)) },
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

/** The call that the form describes. */
function claim() {
  const { sequence: name, count, key } = Object.fromEntries(new FormData(form));
  const isBlock = Number(count) > 1;
  const body = { ...(isBlock && { count: Number(count) }), ...(key && { idempotency_key: key }) };
  return { name, key, path: `sequences/${name}/${isBlock ? "reserve" : "next"}/`, body };
}

function showCommand() {
  const { path, body } = claim();
  show("command", [
    "curl",
    '-H "Authorization: Bearer $RINGSIDE_TOKEN"',
    '-H "Content-Type: application/json"',
    `-d '${JSON.stringify(body).replaceAll("'", "'\\''")}'`,
    `"$RINGSIDE_URL/api/v1/${path}${regionName && `?region=${regionName}`}"`,
  ].join(" \\\n  "));
}

const refresh = poll(() => restPages("sequences/"), ({ found: sequences }) => {
  show("sequences", sequences.length ? dataTable(SEQUENCE_COLUMNS, sequences, { key: ({ name }) => name })
    : empty("key", "No sequences yet", "A sequence numbers invoices, orders or tickets, from many clients at once and across failovers."));
  patch(form.elements.sequence, sequences.map(({ name }) => h("option", { value: name, "data-key": name }, name)));
  byId("taking").hidden = !sequences.length;
  draft ??= keepDraft(form);
  showCommand();
}, REFRESH_MS);

async function take() {
  const { name, key, path, body } = claim();
  const reply = await rest("POST", path, body);
  answers = [{ ...reply, name, key, at: Date.now() / 1000, id: (answers[0]?.id ?? 0) + 1 }, ...answers].slice(0, SHOWN_ANSWERS);
  byId("answers").hidden = false;
  show("taken", dataTable(ANSWER_COLUMNS, answers));
  draft.forget();
  refresh();
}

const ACTIONS = {
  create: () => confirmDialog({
    title: "New sequence",
    confirmLabel: "Create",
    body: [
      textField("Name", "Letters, digits, _, . and -.", { name: "name", required: true }),
      numberField("First number", "The rest follow it one by one.", { name: "start", value: 1, min: 0 }),
      numberField("Keep idempotency keys for (seconds)", "A retry that comes later gets a new number.",
        { name: "key_lifetime_s", value: facts.key_lifetime_s, min: 1 }),
    ],
    async action(fields) {
      const { name } = await rest("POST", "sequences/",
        { name: fields.get("name"), start: Number(fields.get("start")), key_lifetime_s: Number(fields.get("key_lifetime_s")) });
      await refresh();
      if (form.elements.sequence.querySelector(`[value="${name}"]`)) form.elements.sequence.value = name;
    },
  }),
  resume: ({ name, next }) => confirmDialog({
    title: `Resume ${name}`,
    confirmLabel: "Resume",
    body: [
      h("p", {}, "It was restored from an older copy, in which its next number was ", digits(next), ". It may have given out more since."),
      numberField("Next number", "Above the highest that any client has had.", { name: "next", min: next }),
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

onAction("[data-action]", ({ dataset }) => ACTIONS[dataset.action](dataset).then(refresh));
onSubmit(form, take, byId("refusal"));
form.addEventListener("input", showCommand);
