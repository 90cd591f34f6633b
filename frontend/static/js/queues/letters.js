// Peeking at messages. It is done on request, so that a message stays put while it is read.

import { h, pageData, show } from "../lib/dom.js";
import { badge, empty } from "../lib/parts.js";
import { latest } from "../lib/polling.js";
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
    message.group && ["Group", h("code", {}, message.group)],
    message.sequence_number && ["Sequence number", h("code", {}, message.sequence_number)],
    message.deduplication_id && ["Deduplication id", h("code", {}, message.deduplication_id)],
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

function stateBadge({ state }) {
  const { label, tone, symbol } = STATES[state];
  return badge(tone, label, symbol);
}

const COLUMNS = [
  { title: "Message", cell: letter },
  { title: "State", class: "letter-state", cell: stateBadge },
  numberColumn("Receives", (message) => message.receive_count),
  { title: "Sent", class: "letter-time", cell: (message) => clock(message.sent_at) },
];

export const peek = latest(() => rest("GET", `queues/${pageData("name")}/messages/`), ({ messages }) => {
  show("letters", messages.length > 0 ? dataTable(COLUMNS, messages) : empty("queue", "No messages", "Send one from here, or with any SQS client."));
  show("peeked", `at ${clock(Date.now() / 1000)}. Peeking receives nothing.`);
}, (error) => error && show("letters", empty("queue", "The messages could not be read", error.message)));
