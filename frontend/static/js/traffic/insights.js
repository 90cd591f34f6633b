// Insights, each with its evidence, its price and the fix. css/insights.css has the rules.

import { byId, delegate, h, icon, show } from "../lib/dom.js";
import { cardHeader, notice } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { count, usd } from "../lib/words.js";
import { onFilters, pauseMs, withFilters } from "./filters.js";
import { patternUrl, targetOf } from "./pattern_view.js";
import { designButton } from "./to_design.js";
import { tryIndexButton, whatIfUrl } from "./try_index.js";

const EVERY_MS = 5000;
const AT_A_GLANCE = 8;

const RISKS = { unprocessed: "Drops entries", read_then_put: "Can lose updates", unread_page: "Can miss items", hot_key: "Can throttle" };

const indexAction = ({ patterns }, { recording }) => (recording
  ? h("a", { class: "button small", href: whatIfUrl(recording) }, "Try an index") : tryIndexButton(patterns[0]));

/** By kind, functions that give an insight a further link or button. They get the options of `insightsCard` too. */
const ACTIONS = {
  scan: [indexAction],
  filter: [indexAction],
  hot_key: [({ table }, { recording }) => designButton("Price the fix in the Designer", recording ? { recording } : { table }, "advice")],
};

// The markup is patched on every poll, so what the user has opened or closed is kept here.
const opened = new Map();
delegate("click", ":is(.insight, .more-insights) > summary", ({ parentElement }) => opened.set(parentElement.dataset.key, !parentElement.open));

/** One run of a recording costs too little to show in cents. */
const dollarsOf = (insight) => ("usd_a_month" in insight
  ? { cost: insight.usd_a_month, saving: insight.saving_usd_a_month, per: "a month" }
  : { cost: insight.usd && insight.usd * 1e6, saving: insight.saving_usd && insight.saving_usd * 1e6, per: "per million runs" });

function stake(insight) {
  const { cost, saving, per } = dollarsOf(insight);
  if (insight.is_risk) return RISKS[insight.kind];
  if (saving >= 0.005) return `Save up to ${usd(saving)} ${per}`;
  return insight.kind === "get_loop" ? "Wastes round trips" : `Costs ${usd(cost)} ${per}`;
}

function priceOf(insight) {
  const { cost, saving, per } = dollarsOf(insight);
  const saved = saving === cost ? ", all of which the fix saves" : `, of which the fix can save ${usd(saving)}`;
  return `${cost === null ? "" : `${usd(cost)} ${per}${saving ? saved : ""}. `}${insight.price}`;
}

const examples = ({ requests }) => requests.length > 0 && [
  " Examples: ", requests.map((id, place) => [place > 0 && ", ", h("a", { href: `/requests/${id}/`, title: id }, `request ${place + 1}`)]), ".",
];

function insightView(insight, options) {
  const other = insight.patterns.find((id) => id !== options.pattern);
  const label = insight.patterns.includes(options.pattern) ? "Open the related pattern" : "Open the pattern";
  const actions = [
    (ACTIONS[insight.kind] ?? []).map((action) => action(insight, options)),
    other && !options.recording && h("a", { class: "button small", href: patternUrl(other, withFilters()) }, label),
  ].flat().filter(Boolean);
  const tone = insight.is_risk ? "error" : "warning";
  return h("details", { class: ["insight", tone], "data-key": insight.id, "data-kind": insight.kind, open: opened.get(insight.id) ?? options.open },
    h("summary", {}, icon(tone),
      h("span", { class: "insight-title" }, h("strong", {}, insight.title), " ", h("span", { class: "muted" }, targetOf(insight))),
      h("span", { class: ["badge", tone] }, stake(insight))),
    h("dl", { class: "facts" },
      h("dt", {}, "Evidence"), h("dd", {}, insight.evidence, examples(insight)),
      h("dt", {}, "Price"), h("dd", {}, priceOf(insight)),
      h("dt", {}, "Fix"), h("dd", {}, insight.fix, actions.length > 0 && h("div", { class: "actions" }, actions))));
}

function tally(insights) {
  const risks = insights.filter((insight) => insight.is_risk).length;
  const others = insights.length - risks;
  return [risks > 0 && count(risks, "risk"), others > 0 && count(others, "way to save", "ways to save")].filter(Boolean).join(" and ");
}

/** `options` has the id of the `pattern` or the `recording` whose page this is, and whether each insight starts `open`. */
export function insightsCard(insights, options = {}) {
  const views = insights.map((insight) => insightView(insight, options));
  const more = views.splice(AT_A_GLANCE);
  return views.length > 0 && h("section", { class: "card", "aria-label": "Insights" }, cardHeader("Insights", tally(insights)), views,
    more.length > 0 && h("details", { class: "more-insights", "data-key": "more", open: opened.get("more") },
      h("summary", {}, `${more.length} more`), more));
}

/** Keeps the element #insights filled, by the page's filters, and hidden while there are none. */
export function followInsights(pattern) {
  const fill = (content) => {
    show("insights", content);
    byId("insights").hidden = !content;
  };
  const ask = () => rest("GET", `insights/${withFilters({ pattern })}`);
  const draw = ({ results }) => fill(insightsCard(results, { pattern, open: Boolean(pattern) }));
  onFilters(poll(ask, draw, () => pauseMs(EVERY_MS), (error) => error && fill(notice("warning", `Insights could not be loaded. ${error.message}`))));
}
