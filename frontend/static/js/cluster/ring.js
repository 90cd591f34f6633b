// The ring: one slice per range, clockwise from the top, and in it one cell per replica, in the order of zones.

import { patch, svg } from "../lib/dom.js";
import { follow, now, state } from "../lib/feed.js";
import { count, STATES } from "../lib/words.js";
import { zoneColour } from "./zones.js";

const RADIUS = { inner: 98, outer: 184, rim: 188, label: 200 };
const GAP = 2;
const PROMOTED_S = 10;
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

const ring = document.getElementById("ring");
const leaders = new Map();
let pointed = {};
let tabStop = 0;

function point(turn, radius) {
  const angle = turn * 2 * Math.PI;
  return { x: (radius * Math.sin(angle)).toFixed(1), y: (-radius * Math.cos(angle)).toFixed(1) };
}

/** The path along one radius between two turns, left short so that the gaps between slices are even. */
function arc(from, to, radius, command = "M") {
  const inset = Math.sign(to - from) * GAP / 2 / (2 * Math.PI * radius);
  const [start, end] = [point(from + inset, radius), point(to - inset, radius)];
  return `${command}${start.x} ${start.y}A${radius} ${radius} 0 0 ${to > from ? 1 : 0} ${end.x} ${end.y}`;
}

function noteLeaders({ ranges }) {
  for (const { id, leader } of ranges) {
    const known = leaders.get(id);
    if (!known) leaders.set(id, { leader, since: -Infinity });
    else if (leader && leader !== known.leader) leaders.set(id, { leader, since: now() });
  }
}

function slice(health, range, index) {
  const [from, to] = [index / health.ranges.length, (index + 1) / health.ranges.length];
  const middle = (from + to) / 2;
  const zoneOf = (replica) => health.nodes.find((node) => node.name === replica.node)?.zone ?? "";
  const replicas = range.replicas.toSorted((one, other) => zoneOf(one).localeCompare(zoneOf(other)));
  const depth = (RADIUS.outer - RADIUS.inner) / replicas.length;
  const promoted = now() - leaders.get(range.id).since < PROMOTED_S;

  const cell = (replica, track) => {
    const outer = RADIUS.outer - track * depth;
    const inner = outer - depth + GAP;
    const faded = pointed.node ? pointed.node !== replica.node : pointed.range && pointed.range !== String(range.id);
    const classes = ["cell", zoneColour(health, zoneOf(replica)), replica.role, replica.state];
    return svg("g", { class: [classes, replica.node.length > 2 && "long", promoted && replica.role === "leader" && "promoted", faded ? "faded" : null] },
      svg("path", { d: `${arc(from, to, outer)}${arc(to, from, inner, "L")}Z` }),
      svg("text", point(middle, (inner + outer) / 2), replica.node));
  };

  return svg("a", {
    href: `/ranges/${range.id}/`,
    class: ["slice", range.state],
    tabindex: index === tabStop ? 0 : -1,
    "data-key": range.id,
    "data-range": range.id,
    "aria-label": `Range ${range.id}: ${STATES[range.state].label}, ${describeLeader(range)}`,
  },
  svg("path", { class: "target", d: `${arc(from, to, RADIUS.label + 8)}${arc(to, from, RADIUS.inner, "L")}Z` }),
  replicas.map(cell),
  svg("path", { class: "rim", d: arc(from, to, RADIUS.rim) }),
  svg("text", { class: "label", ...point(middle, RADIUS.label) }, range.id));
}

const describeLeader = (range) => (range.leader ? `led by ${range.leader}` : "no leader");

function caption({ ranges, nodes, zones, unavailable, under_replicated: underReplicated }) {
  const node = nodes.find(({ name }) => name === pointed.node);
  if (node) return [`Node ${node.name}`, `leads ${count(node.leads, "range")}`, `holds ${count(node.replicas, "replica")}`];
  const range = ranges.find(({ id }) => String(id) === pointed.range);
  if (range) return [`Range ${range.id}`, STATES[range.state].label, `${describeLeader(range)}, epoch ${range.epoch}`];
  const trouble = [unavailable > 0 && `${unavailable} unavailable`, underReplicated > 0 && `${underReplicated} under-replicated`].filter(Boolean);
  const moving = ranges.filter((each) => each.moving_to).length;
  const order = `zone ${zones[0].name} outside, ${zones.at(-1).name} inside`;
  return [count(ranges.length, "range"), ...(trouble.length > 0 ? trouble : ["all healthy"]), ...(moving > 0 ? [`${moving} moving`] : []), zones.length > 1 ? order : ""];
}

function draw() {
  const { health } = state;
  if (!health) return;
  patch(ring,
    svg("defs", {}, svg("pattern", { id: "hatch", width: 5, height: 5, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
      svg("path", { d: "M2.5 0v5" }))),
    health.ranges.map((range, index) => slice(health, range, index)),
    svg("g", { class: "caption", "aria-hidden": true },
      caption(health).map((line, index) => svg("text", { y: index === 0 ? -18 : index * 18 - 10 }, line))));
}

function pointAt(element) {
  const { node, range } = element?.closest?.("[data-node], [data-range]")?.dataset ?? {};
  if (node === pointed.node && range === pointed.range) return;
  pointed = { node, range };
  draw();
}

export function followRing() {
  follow("health", (health) => {
    noteLeaders(health);
    draw();
  });
  for (const type of ["pointerover", "focusin"]) document.addEventListener(type, (event) => pointAt(event.target));
  for (const type of ["pointerout", "focusout"]) document.addEventListener(type, (event) => pointAt(event.relatedTarget));
  ring.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const slices = [...ring.querySelectorAll(".slice")];
    tabStop = (slices.indexOf(event.target) + STEPS[event.key] + slices.length) % slices.length;
    slices[tabStop].focus();
  });
}
