// The list of events.

import { h, icon, show } from "../lib/dom.js";
import { follow, now } from "../lib/feed.js";
import { nodeLink, rangeLink } from "../lib/parts.js";
import { clock } from "../lib/words.js";

const MAX_EVENTS = 100;
const DAY_S = 24 * 3600;

const links = (noun, targets, link) =>
  targets.length > 0 && h("span", {}, targets.length === 1 ? noun : `${noun}s`, targets.map((target) => [" ", link(target)]));

function entry(event) {
  const at = new Date(event.at * 1000);
  const when = now() - event.at < DAY_S ? clock(event.at) : at.toLocaleDateString("en-GB", { day: "numeric", month: "short" });
  return h("li", { class: event.level, "data-key": event.id },
    icon(event.level),
    h("p", {}, h("span", { class: "visually-hidden" }, `${event.level}: `), event.message),
    h("div", { class: "event-details" },
      h("time", { datetime: at.toISOString(), title: at.toString() }, when),
      links("node", event.nodes, nodeLink),
      links("range", event.ranges, rangeLink)));
}

export function followEvents(concerns = () => true) {
  let events = [];
  follow("events", (arrivals) => {
    const byId = new Map([...events, ...arrivals.filter(concerns)].map((event) => [event.id, event]));
    events = [...byId.values()].sort((one, other) => other.id - one.id).slice(0, MAX_EVENTS);
    show("events", events.length > 0 ? events.map(entry) : h("li", { class: "empty", "data-key": "none" },
      h("p", {}, "Nothing has happened here yet. Faults, failovers and recoveries will appear as they occur.")));
  });
}
