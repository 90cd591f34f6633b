// A card for what each Region holds of a global table's item.

import { byId, h, icon, show } from "../lib/dom.js";
import { instant, requestLink } from "../lib/origins.js";
import { badge } from "../lib/parts.js";
import { itemLines } from "./holdings.js";

const stampLines = ({ region, written_at: writtenAt, request }) => [
  h("p", {}, `Written in ${region}`),
  h("p", {}, instant(writtenAt)),
  h("p", {}, "Request: ", requestLink(request)),
];

function content({ answered, Item: item, stamp }) {
  if (!answered) return h("p", { class: "held status error" }, icon("error"), "Did not answer");
  if (item) return h("div", { class: "held" }, itemLines(item));
  return h("p", { class: "held muted" }, stamp ? "Deleted" : "Holds nothing for this key");
}

function card(copy, latestAt) {
  const isBehind = copy.answered && (copy.stamp?.written_at ?? 0) < latestAt;
  return h("li", { class: ["holding", !copy.answered && "silent"], "data-key": copy.region },
    h("header", { class: "row" }, h("strong", {}, copy.region), isBehind && h("span", { class: "push" }, badge("warning", "Has an older write"))),
    content(copy),
    (copy.stamp || copy.Item) && h("footer", { class: "small muted" }, copy.stamp ? stampLines(copy.stamp) : "Written before the table became global"));
}

function agreement(copies) {
  const answered = copies.filter((copy) => copy.answered);
  // Regions drop the stamp of a deleted item at different times.
  const held = new Set(answered.map(({ Item: item, stamp }) => JSON.stringify(item && [item, stamp?.region, stamp?.written_at])));
  if (held.size > 1) return badge("warning", "Regions differ", "warning");
  if (answered.length < copies.length) return badge("warning", `${answered.length} of ${copies.length} Regions answered`, "warning");
  return badge("ok", "Regions agree", "ok");
}

export function drawCopies(copies = []) {
  byId("in-regions").hidden = copies.length === 0;
  const latestAt = Math.max(...copies.map((copy) => copy.stamp?.written_at ?? 0));
  show("regions-agreement", agreement(copies));
  show("copies", copies.map((copy) => card(copy, latestAt)));
}
