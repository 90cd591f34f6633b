// Peeking at messages. It is done on request, so that a message stays put while it is read.

import { h, icon, show } from "../lib/dom.js";
import { dataTable, numberColumn } from "../lib/table.js";
import { clock, count, moment } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { queueLink } from "./parts.js";

const SUMMARY_LENGTH = 200;
const STATES = {
  waiting: { label: "Waiting", tone: "neutral", symbol: "pause" },
  in_flight: { label: "In flight", tone: "info", symbol: "play" },
  delayed: { label: "Delayed", tone: "warning", symbol: "stale" },
};

function letter(message) {
  const facts = [
    ["Id", h("code", {}, message.id)],
    ["Size", count(message.size_bytes, "byte")],
    ["Sent", moment(message.sent_at)],
    message.state !== "waiting" && ["Hidden until", clock(message.visible_at)],
    message.dead_letter_source && ["Came from", queueLink(message.dead_letter_source)],
    ...Object.entries(message.attributes).map(([name, one]) =>
      ["Attribute", [h("code", {}, name), ` (${one.DataType}): ${one.StringValue ?? one.BinaryValue}`]]),
  ].filter(Boolean);
  return h("details", { class: "letter" },
    h("summary", { class: "truncate mono" }, message.body.slice(0, SUMMARY_LENGTH)),
    h("div", { class: "stack" },
      h("div", { class: "code" }, h("pre", { tabindex: 0 }, message.body)),
      h("dl", { class: "facts" }, facts.map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]))));
}

function badge({ state }) {
  const { label, tone, symbol } = STATES[state];
  return h("span", { class: ["badge", tone] }, icon(symbol), label);
}

const COLUMNS = [
  { title: "Message", cell: letter },
  { title: "State", class: "letter-state", cell: badge },
  numberColumn("Receives", (message) => message.receive_count),
  { title: "Sent", class: "letter-time", cell: (message) => clock(message.sent_at) },
];

const empty = (title, text) => h("div", { class: "empty" }, icon("queue"), h("h2", {}, title), h("p", {}, text));

let turn = 0;

export async function peek(name) {
  const mine = ++turn;
  const content = await rest("GET", `queues/${name}/messages/`).then(
    ({ messages }) => (messages.length > 0
      ? dataTable(COLUMNS, messages)
      : empty("No messages", "Send one from here, or with any SQS client.")),
    (error) => empty("The messages could not be read", error.message));
  if (mine !== turn) return;
  show("letters", content);
  show("peeked", `at ${clock(Date.now() / 1000)}. Peeking receives nothing.`);
}
