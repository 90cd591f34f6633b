// Schedules and their outcomes, in words.

import { h } from "../lib/dom.js";
import { badge, status } from "../lib/parts.js";
import { count } from "../lib/words.js";

export const UNITS = { minute: 60, hour: 3600, day: 86400 };

const VERDICTS = { passed: ["ok", "Passed"], failed: ["error", "Failed"], unknown: ["warning", "Unknown"] };
const DELIVERIES = { delivered: ["ok", "Delivered"], failed: ["error", "Not delivered"], pending: ["warning", "Will try again"] };

/** With the weekday, which a cron expression may name. */
export const dayAndTime = (iso) =>
  new Date(iso).toLocaleString("en-GB", { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

/** An interval as [amount, the largest unit that divides it]. */
export function inUnits(seconds) {
  const unit = Object.keys(UNITS).findLast((name) => seconds % UNITS[name] === 0) ?? "minute";
  return [seconds / UNITS[unit], unit];
}

export const timing = ({ cron, time_zone: zone, every_s: everyS }) =>
  (cron ? [h("code", {}, cron), h("span", { class: "muted" }, ` ${zone}`)] : `Every ${count(...inUnits(everyS))}`);

export function result({ run, verdict, skipped }) {
  if (skipped) return [badge("warning", "Skipped", "warning"), h("p", { class: "hint" }, skipped)];
  if (run === null) return h("span", { class: "muted" }, "Its run was deleted");
  const [tone, words] = VERDICTS[verdict] ?? ["info", "Running"];
  return [badge(tone, words, tone), " ", h("a", { href: `/drills/runs/${run}/` }, `Run ${run}`)];
}

export function delivery({ delivery: state, delivery_outcome: outcome, attempts }) {
  if (state === "pending" && !outcome) return h("p", { class: "hint" }, "Called when the run ends");
  const [tone, words] = DELIVERIES[state] ?? [];
  return h("p", { class: "hint" },
    tone && status(tone, `${words}.`), ` ${outcome}`, attempts > 1 && ` ${attempts} attempts.`);
}
