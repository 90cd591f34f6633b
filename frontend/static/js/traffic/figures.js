// The figures of a pattern, or of all patterns together, in words.

import { h } from "../lib/dom.js";
import { notice, stat } from "../lib/parts.js";
import { clock, count, duration, figure, moment, percent, usd } from "../lib/words.js";

const BURST_S = 30;
const DAY_S = 86400;
const cents = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 2 });

/** What a few calls cost is far less than a cent. */
export const smallUsd = (amount) => (amount > 0 && amount < 0.1 ? cents.format(amount) : usd(amount));

export const errorsOf = ({ errors }) => Object.values(errors).reduce((sum, calls) => sum + calls, 0);

/** As they are billed, and so with those of failed calls. */
export const unitsOf = (counts, direction) => counts[`${direction}_units`] + counts[`failed_${direction}_units`];

export const latency = (ms) => (ms === null ? figure(null) : ms.toFixed(ms < 100 ? 1 : 0));

export function errorsStat(counts) {
  const errors = errorsOf(counts);
  return stat("Errors", figure(errors), errors > 0 && `${percent(errors / counts.calls)} of calls`);
}

export const throttlesStat = ({ throttles, retries }) =>
  stat("Throttles", figure(throttles), count(retries, "retry", "retries"), throttles > 0 ? "warning" : undefined);

export const callsStat = ({ calls }, { measured_s: measuredS }) => stat("Calls", figure(calls), calls > 0 && `${figure(calls / measuredS)} a second`);

/** How the monthly figure is made. `spent` is the price of the calls themselves. */
export function basis({ measured_s: measuredS, first_at: firstAt, last_at: lastAt }, spent) {
  const time = Date.now() / 1000 - firstAt < DAY_S / 2 ? clock : moment;
  const words = [
    `These calls would have cost ${smallUsd(spent)}. The monthly figure repeats the ${duration(measuredS)} from ${time(firstAt)} to ${time(lastAt + 1)} for 30 days, at `,
    h("a", { href: "/prices/" }, "on-demand prices"), " even for provisioned tables. Storage and queues are left out.",
  ];
  if (measuredS >= BURST_S) return h("p", { class: "hint" }, words);
  return notice("info", h("strong", {}, "This is only a short burst of traffic, so trust the shares more than the dollars. "), words);
}
