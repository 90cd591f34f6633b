// Where a key lives, and a card for what each node holds of it.

import { h, icon, show } from "../lib/dom.js";
import { badge, nodeLink, rangeLink } from "../lib/parts.js";
import { count, figure } from "../lib/words.js";
import { keys, replication } from "../lib/current_table.js";
import { attribute, attributeNames, showValue, visible } from "../lib/values.js";

const MAX_ATTRIBUTES = 12;
const MAX_VALUE_LENGTH = 200;
const ROLES = { leader: "Leader", follower: "Follower", newcomer: "Newcomer", home: "Home", stand_in: "Stand-in" };

export function itemLines(item) {
  const names = attributeNames(keys, [item]).slice(keys.length);
  if (names.length === 0) return h("p", { class: "muted" }, "Only the key");
  return [
    h("dl", { class: "item-lines" }, names.slice(0, MAX_ATTRIBUTES).map((name) =>
      [h("dt", { class: "value" }, visible(name)), h("dd", {}, showValue(attribute(item, name), MAX_VALUE_LENGTH))])),
    names.length > MAX_ATTRIBUTES && h("p", { class: "muted small" }, `and ${figure(names.length - MAX_ATTRIBUTES)} more`),
  ];
}

const block = (heading, ...body) => h("div", { class: "held" }, h("div", { class: "row small" }, heading), body);

function loggedVersion({ Item: item, position, committed }) {
  const standing = committed ? badge("ok", "Committed", "ok") : badge("warning", "Not known to be committed", "warning");
  return block([position !== null && `Version ${figure(position)}`, standing], item ? itemLines(item) : h("p", { class: "muted" }, "Deleted"));
}

function sibling({ Item: item, dot, clock }) {
  return block(["Dot", h("code", {}, dot), !item && badge("neutral", "Tombstone", "trash")],
    item && itemLines(item),
    h("div", { class: "row small muted" }, "Vector", clock.map((text) => h("code", {}, text))));
}

const intentBlock = ({ attempt, action, Item: item }) =>
  block([badge("warning", `Intent to ${action}`, "stale"), "of transaction", h("code", {}, attempt.slice(0, 8))], item && itemLines(item));

function card({ node, zone, role, answered, versions, log, intent, is_hint: isHint }) {
  const isSpare = role === "stand_in" && !isHint;
  return h("li", { class: ["holding", !answered && "silent", isSpare && "spare"], "data-key": `${node} ${role}`, "data-holder": node },
    h("header", { class: "row" },
      h("strong", {}, nodeLink(node)),
      h("span", { class: "muted" }, zone ? `zone ${zone}` : "disk lost"),
      h("span", { class: "row push" },
        versions.length > 1 && replication && badge("warning", count(versions.length, "sibling")),
        isHint && badge("warning", "Hint"),
        badge(role === "leader" || role === "home" ? "info" : "neutral", ROLES[role], role === "leader" && "leader"))),
    !answered && h("p", { class: "held status error" }, icon("error"), "Did not answer"),
    answered && versions.length === 0 && h("p", { class: "held muted" }, "Holds nothing for this key"),
    versions.map(replication ? sibling : loggedVersion),
    intent && intentBlock(intent),
    log && h("footer", { class: "small muted" }, `Log ends at ${log.epoch}:${figure(log.position)}, committed up to ${figure(log.committed)}`));
}

// Equal versions prove nothing of a damaged disk, so the values count too.
const contents = ({ versions, intent }) =>
  JSON.stringify([versions.map(({ dot, position, Item: item }) => [dot ?? position, item]), intent ?? null]);

function agreement(homes, nodes) {
  const answered = homes.filter((home) => home.answered);
  const held = new Set([...answered, ...nodes.filter(({ versions }) => versions.length > 0)].map(contents));
  if (held.size > 1) return badge("warning", "Replicas differ", "warning");
  if (answered.length < homes.length) return badge("warning", `${answered.length} of ${homes.length} replicas answered`, "warning");
  return badge("ok", "Replicas agree", "ok");
}

export function drawHoldings({ token, range, epoch, nodes }) {
  const standIns = nodes.filter(({ role }) => role === "stand_in");
  const homes = nodes.filter(({ role }) => role !== "stand_in" && role !== "newcomer");
  const names = (holders) => holders.map(({ node }) => node).join(", ") || "none";
  const facts = [
    ["Token", h("code", {}, token)],
    ["Range", rangeLink(range)],
    !replication && ["Epoch", epoch],
    ["Home replicas", names(homes)],
    replication && ["Stand-ins, in order", replication.Sloppy === false ? "none: the quorum is strict" : names(standIns)],
    replication && ["N, R, W", `${replication.N}, ${replication.R}, ${replication.W}`],
  ];
  show("place", facts.filter(Boolean).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
  show("agreement", agreement(homes, nodes));
  show("holdings", nodes.map(card));
}
