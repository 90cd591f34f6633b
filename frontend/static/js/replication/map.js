// Zones with their coordinators and nodes, and a wire from each zone's coordinators to each node.

import { crashButton, splitButton } from "../cluster/faults.js";
import { stateOf } from "../cluster/parts.js";
import { zoneColour } from "../cluster/zones.js";
import { h, icon, show, svg } from "../lib/dom.js";
import { nodeLink } from "../lib/parts.js";
import { figure } from "../lib/words.js";
import { CROSS, total } from "./kinds.js";

// Near its node, where a wire has left the crowd in the middle.
export const CUT_SHARE = 0.82;
const PORT_GAP_PX = 14;
const map = document.getElementById("map");
let wires = new Map();

/** The wire that a write from a zone to a node travels along, if both are on the map. */
export const wireOf = (zone, node) => wires.get(`${zone} ${node}`);

/** The point at `share` of the way along a wire, which is a cubic curve that leaves and arrives vertically. */
export function pointOn({ from, to }, share) {
  const rest = 1 - share;
  const across = share * share * (3 - 2 * share);
  const down = 1.5 * share * rest + share ** 3;
  return { x: from.x + (to.x - from.x) * across, y: from.y + (to.y - from.y) * down };
}

export const cutLinks = ({ zones, nodes }) => nodes.reduce((sum, node) => sum + zones.length - node.reachable_from.length, 0);

export const rate = (perS) => figure(perS < 10 ? Math.round(perS * 10) / 10 : Math.round(perS));

const fact = (label, value, tone) => h("div", { class: [tone, tone && "toned"] }, h("dt", {}, label), h("dd", {}, value));

function nodeCard(health, node, counts) {
  const cutFrom = health.zones.map((zone) => zone.name).filter((zone) => !node.reachable_from.includes(zone));
  return h("li", { class: ["map-node", node.state], "data-key": node.name, "data-port": node.name },
    h("div", { class: "map-node-name" }, nodeLink(node.name), stateOf(node)),
    h("dl", {},
      fact("Writes/s", rate(total(counts, "per_s", { node: node.name }))),
      fact("Leads", figure(node.leads)),
      fact("Lag", figure(node.lag_entries), node.lag_entries > 0 && "warning"),
      fact("Hints", figure(node.hints), node.hints > 0 && "warning")),
    cutFrom.length > 0 && h("span", { class: "visually-hidden" }, `Cut off from zones ${cutFrom.join(", ")}.`),
    crashButton(node.name, { small: true }));
}

function zonePanel(health, zone, counts) {
  return h("section", { class: ["map-zone", zoneColour(health, zone.name), !zone.works && "isolated"], "data-key": zone.name, "aria-label": `Zone ${zone.name}` },
    h("header", { class: "row" },
      h("h2", {}, `Zone ${zone.name}`),
      !zone.works && h("span", { class: "badge error" }, icon("split"), "No majority"),
      h("span", { class: "push" }, splitButton(zone.name, { small: true }))),
    h("p", { class: "map-hub", "data-hub": zone.name }, "Coordinators", h("strong", {}, `${rate(total(counts, "per_s", { zone: zone.name }))}/s`)),
    h("ul", {}, health.nodes.filter((node) => node.zone === zone.name).map((node) => nodeCard(health, node, counts))));
}

function measureWires(health) {
  const frame = map.getBoundingClientRect();
  const boxes = (name) => new Map([...map.querySelectorAll(`[data-${name}]`)].map((part) => [part.dataset[name], part.getBoundingClientRect()]));
  const [hubs, ports] = [boxes("hub"), boxes("port")];
  const nodeNames = [...ports.keys()];
  const port = (box, edge, place, places) => ({
    x: box.left + box.width / 2 - frame.left + (place - (places - 1) / 2) * Math.min(PORT_GAP_PX, box.width / (places + 4)),
    y: box[edge] - frame.top,
  });
  return new Map(health.zones.flatMap(({ name: zone }, zonePlace) => health.nodes.map((node) => [`${zone} ${node.name}`, {
    zone,
    node: node.name,
    colour: zoneColour(health, zone),
    isCut: !node.reachable_from.includes(zone),
    from: port(hubs.get(zone), "bottom", nodeNames.indexOf(node.name), nodeNames.length),
    to: port(ports.get(node.name), "top", zonePlace, health.zones.length),
  }])));
}

export const cutMark = (transform) => svg("g", { class: "cut-mark", transform }, svg("circle", { r: 7 }), svg("path", { d: CROSS, transform: "scale(.75)" }));

function drawWire(wire, counts) {
  const { from, to, zone, node, isCut } = wire;
  const perS = isCut ? 0 : total(counts, "per_s", { zone, node });
  const middle = (from.y + to.y) / 2;
  const cutAt = pointOn(wire, CUT_SHARE);
  return svg("g", { class: ["wire", wire.colour, isCut && "cut", perS > 0 && "busy"], "data-key": `${zone} ${node}` },
    svg("path", { class: "line", d: `M${from.x} ${from.y}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${to.y}`, "stroke-width": (1 + Math.min(5, 1.2 * Math.log10(1 + perS))).toFixed(1) }),
    isCut && cutMark(`translate(${cutAt.x} ${cutAt.y})`));
}

/** Returns the wires. */
export function drawMap(health, counts) {
  show("zones", health.zones.map((zone) => zonePanel(health, zone, counts)));
  wires = measureWires(health);
  show("wires", [...wires.values()].map((wire) => drawWire(wire, counts)));
  return [...wires.values()];
}
