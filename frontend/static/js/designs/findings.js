// Problems and advice: on their own tab, and beside the part of the design that each is about.

import { h, icon } from "../lib/dom.js";
import { empty, toast } from "../lib/parts.js";
import { usd } from "../lib/words.js";
import { about, analyse, analysis, isFresh } from "./analysis.js";
import { button } from "./controls.js";
import { priceChange } from "./parts.js";
import { equal, withEdits } from "./paths.js";
import { change } from "./store.js";
import { reveal } from "./view.js";

const MAX_PROBLEMS_SHOWN = 50;
const SEVERITIES = { error: ["error", "error", "Will fail"], warning: ["warning", "warning", "Risk"], saving: ["ok", "cost", "Saving"] };

/** A fix replaces whole lists, so it must come from the design as it is now. */
async function applyFix({ kind, path, fix: { label } }) {
  if (!isFresh()) await analyse();
  const current = isFresh() && analysis.advice.find((each) => each.kind === kind && equal(each.path, path) && each.fix?.label === label);
  if (!current) throw new Error("This fix no longer fits the design.");
  change((before) => withEdits(before, current.fix.edits));
  toast(`Done: ${label}. Undo takes it back.`);
}

function priceOf({ before_usd: before, after_usd: after }) {
  return after === null ? `${usd(before)} a month as it is` : `${usd(before)} → ${usd(after)} a month, ${priceChange(before, after)}`;
}

const locator = (scope, path) => button(scope, "Show", () => reveal(path), { class: "small", "data-needs": null });

function adviceCard(advice, isAway) {
  const [tone, symbol, word] = SEVERITIES[advice.severity];
  const scope = ["advice", analysis.advice.indexOf(advice)];
  return h("article", { class: ["advice", tone] },
    h("h3", {}, h("span", { class: ["badge", tone] }, icon(symbol), word), " ", advice.title),
    h("p", {}, advice.reason),
    h("div", { class: "row" },
      advice.fix && button(scope, advice.fix.label, () => applyFix(advice), { class: "small primary" }),
      isAway && locator(scope, advice.path),
      advice.price && h("span", { class: "muted" }, priceOf(advice.price))));
}

const problemLine = (problem, ...buttons) =>
  h("div", { class: ["notice problem", problem.severity] }, icon(problem.severity), h("span", { class: "grow" }, problem.message), buttons);

export function problemList(problems, buttonsOf) {
  const hidden = problems.length - MAX_PROBLEMS_SHOWN;
  return [
    problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem, place) => problemLine(problem, buttonsOf?.(problem, place))),
    hidden > 0 && h("p", { class: "muted" }, `And ${hidden} more.`),
  ];
}

/** What is said about one part. `isOwn(path)` leaves out what a part within it shows. */
export function findings(path, isOwn = () => true) {
  const [problems, advice] = ["problems", "advice"].map((kind) => about(kind, path).filter((each) => isOwn(each.path)));
  return h("div", { class: "stack findings", "data-key": "findings" }, problemList(problems), advice.map((each) => adviceCard(each, false)));
}

/** For a part that is folded away. */
export function findingsBadge(path) {
  const all = [...about("problems", path), ...about("advice", path)];
  if (all.some((each) => each.severity === "error")) return h("span", { class: "badge error" }, icon("error"), "To fix");
  return all.length > 0 && h("span", { class: "badge warning" }, icon("warning"), "Advice");
}

export function advicePanel() {
  if (!analysis) return null;
  const { problems, advice } = analysis;
  if (!problems.length && !advice.length) {
    return h("section", { class: "card" }, empty("ok", "Nothing to advise",
      "Each edit is checked for keys that collide or mix entities, numbers sorted as text, too little capacity, scans, hot keys, unused indexes, projections that are too wide or too narrow, and items just past a size step."));
  }
  return h("div", { class: "stack advice-list" },
    problems.length > 0 && h("h2", {}, "Unfinished or wrong"),
    problemList(problems, (problem, place) => locator(["problem", place], problem.path)),
    advice.length > 0 && h("h2", {}, "Advice"),
    advice.map((each) => adviceCard(each, true)));
}
