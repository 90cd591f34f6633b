import { h, icon, show } from "../lib/dom.js";
import { follow } from "../lib/feed.js";
import { empty, nodeLink, rangeLink } from "../lib/parts.js";
import { numberColumn, tableHead, tableRow } from "../lib/table.js";
import { STATES } from "../lib/words.js";
import { stateOf, worstLag } from "./parts.js";
import { followRebuilds } from "./rebuilds.js";
import { followRing } from "./ring.js";

const FILTERS = ["healthy", "under_replicated", "unavailable"];
const wanted = FILTERS.find((state) => state === new URLSearchParams(location.search).get("state"));

const follower = (replica) => (replica.state === "current"
  ? nodeLink(replica.node)
  : h("span", { class: ["status", STATES[replica.state].tone], title: STATES[replica.state].label },
    nodeLink(replica.node), icon(STATES[replica.state].tone), h("span", { class: "visually-hidden" }, replica.state)));

const arrivals = (range) => range.replicas.filter(({ role }) => role === "newcomer")
  .map(({ node }) => h("span", { class: "badge", title: "A newcomer, being filled" }, icon("plus"), nodeLink(node)));

const COLUMNS = [
  { title: "Range", cell: (range) => rangeLink(range.id) },
  { title: "First token", cell: (range) => h("span", { class: "mono muted" }, range.first_token) },
  { title: "State", cell: stateOf },
  { title: "Leader", cell: (range) => (range.leader ? nodeLink(range.leader) : "none") },
  { title: "Followers", cell: (range) => h("span", { class: "row" }, range.replicas.filter(({ role }) => role === "follower").map(follower), arrivals(range)) },
  numberColumn("Epoch", (range) => range.epoch),
  numberColumn("Lag", (range) => worstLag(range.replicas)),
];

follow("health", ({ ranges }) => {
  const matching = (state) => ranges.filter((range) => !state || range.state === state);
  show("filter", [undefined, ...FILTERS].map((state) =>
    h("a", { href: state ? `?state=${state}` : location.pathname, "aria-current": state === wanted },
      `${STATES[state]?.label ?? "All"} · ${matching(state).length}`)));

  const rows = matching(wanted).map((range) => tableRow(COLUMNS, range, { "data-key": range.id, "data-range": range.id }));
  show("ranges", rows.length > 0
    ? h("div", { class: "table-scroll" }, h("table", { class: "data", "aria-label": "Ranges" }, tableHead(COLUMNS), h("tbody", {}, rows)))
    : empty("range", null, `No range is ${STATES[wanted].label.toLowerCase()} at the moment.`));
});
followRing();
followRebuilds();
