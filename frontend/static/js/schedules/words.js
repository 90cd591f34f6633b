// Schedules and their outcomes, in words.

import { h, icon } from "../lib/dom.js";
import { count } from "../lib/words.js";

export const UNITS = { minute: 60, hour: 3600, day: 86400 };

const VERDICTS = { passed: ["ok", "Passed"], failed: ["error", "Failed"], unknown: ["warning", "Unknown"] };
const DELIVERIES = { delivered: ["ok", "Delivered"], failed: ["error", "Not delivered"], pending: ["warning", "Will try again"] };

export const moment = (iso) =>
  new Date(iso).toLocaleString("en-GB", { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

/** An interval as [amount, the largest unit that divides it]. */
export function inUnits(seconds) {
  const unit = Object.keys(UNITS).findLast((name) => seconds % UNITS[name] === 0) ?? "minute";
  return [seconds / UNITS[unit], unit];
}

export const timing = ({ cron, time_zone: zone, every_s: everyS }) =>
  (cron ? [h("code", {}, cron), h("span", { class: "muted" }, ` ${zone}`)] : `Every ${count(...inUnits(everyS))}`);

const badge = (tone, words) => h("span", { class: ["badge", tone] }, icon(tone), words);

export function result({ run, verdict, skipped }) {
  if (skipped) return [badge("warning", "Skipped"), h("p", { class: "hint" }, skipped)];
  if (run === null) return h("span", { class: "muted" }, "Its run was deleted");
  return [badge(...(VERDICTS[verdict] ?? ["info", "Running"])), " ", h("a", { href: `/drills/runs/${run}/` }, `Run ${run}`)];
}

export function delivery({ delivery: state, delivery_outcome: outcome, attempts }) {
  if (state === "pending" && !outcome) return h("p", { class: "hint" }, "Called when the run ends");
  const [tone, words] = DELIVERIES[state] ?? [];
  return h("p", { class: "hint" },
    tone && h("span", { class: ["status", tone] }, icon(tone), `${words}.`), ` ${outcome}`, attempts > 1 && ` ${attempts} attempts.`);
}
