// The controls of traffic/window.html, and the polling of what they choose.

import { byId, delegate, h, patch, show } from "../lib/dom.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { WINDOWS, filters, onFilters, pauseMs, setParameter, windowS, withFilters } from "./filters.js";

const EVERY_MS = 2000;
// However many patterns there are, an open page keeps the console busy for a small part of the time.
const PAUSES_PER_ANSWER = 8;

const drawWindows = () => show("windows", [...WINDOWS].map(([seconds, label]) =>
  h("button", { type: "button", "data-seconds": seconds, "aria-pressed": seconds === windowS() }, label)));

/** The chosen name stays on offer, even if it has had no traffic. */
export function offer(filter, all, names) {
  const chosen = filters()[filter] ?? "";
  const options = [...new Set(["", ...names, chosen])];
  patch(byId(filter), options.map((name) => h("option", { value: name, "data-key": name }, name || all)));
  if (byId(filter).value !== chosen) byId(filter).value = chosen;
}

/** Draws the reply of `path` under the page's filters, again and again. */
export function followWindow(path, parameters, draw) {
  let tookMs = 0;
  const ask = async () => {
    const began = performance.now();
    const reply = await rest("GET", path + withFilters(parameters));
    tookMs = performance.now() - began;
    return reply;
  };
  delegate("click", "[data-seconds]", (button) => setParameter("seconds", button.dataset.seconds));
  delegate("change", "select[data-filter]", (menu) => setParameter(menu.id, menu.value));
  onFilters(drawWindows);
  drawWindows();
  onFilters(poll(ask, draw, () => Math.max(pauseMs(EVERY_MS), PAUSES_PER_ANSWER * tookMs)));
}
