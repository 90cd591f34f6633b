// Moments of a table's history. A page shows them in local time, and an address has them in UTC, to be shared.

import { h } from "./dom.js";
import { moment } from "./words.js";

/** To the millisecond, as changes follow one another closely. */
export const exactMoment = (at) => `${moment(at)}.${new Date(at).toISOString().slice(-4, -1)}`;

/** Such as UTC+02:00. It depends on the date. */
const offsetAt = (at = Date.now()) =>
  new Intl.DateTimeFormat("en", { timeZoneName: "longOffset" }).formatToParts(new Date(at)).at(-1).value.replace("GMT", "UTC");

export const timeZone = () => `${Intl.DateTimeFormat().resolvedOptions().timeZone}, now ${offsetAt()}`;

/** What is no time stays as it is, for the server to refuse. */
export const zonedMoment = (at) => (Number.isNaN(Date.parse(at)) ? at : `${moment(at)} ${offsetAt(at)}`);

export const showTime = (at) => h("time", { datetime: at, title: `${offsetAt(at)}. In UTC it is ${at}` }, exactMoment(at));

/** Shows and reads ISO 8601 in an input of the type datetime-local. */
export function momentInput(input) {
  let shown = {};
  input.title = `In your time zone: ${timeZone()}`;
  return {
    show(at) {
      input.value = Number.isNaN(Date.parse(at)) ? "" : exactMoment(at).replace(" ", "T");
      shown = { at, text: input.value };
    },
    /** Untouched, it is what was shown: the field drops microseconds, and cannot tell an hour that comes twice. */
    read() {
      if (!input.value) return undefined;
      return input.value === shown.text ? shown.at : new Date(input.value).toISOString();
    },
  };
}
