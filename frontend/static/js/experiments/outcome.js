// One run: its step while it lasts, then what it found.

import { h, icon, show } from "../lib/dom.js";
import { now } from "../lib/feed.js";
import { duration, moment } from "../lib/words.js";
import { drawFigure } from "./figures.js";
import { prose, stateBadge } from "./words.js";

let drawn = { id: undefined, leaving: new AbortController() };

const invitation = () => h("div", { class: "card empty" }, icon("flask"), h("h2", {}, "What do you expect?"),
  h("p", {}, "Make a guess, then press Run. The result, the reason for it and the code to repeat it appear here."));

function account(run) {
  if (run.ended_at) return h("p", { class: "conclusion" }, prose(run.state === "finished" ? run.conclusion : run.error));
  const step = run.state === "queued" ? "Waiting for a worker" : run.step || "Starting";
  return h("p", { class: "conclusion under-way" }, prose(step), "…");
}

function status(run, described) {
  const seconds = (run.ended_at ? Date.parse(run.ended_at) / 1000 : now()) - Date.parse(run.created_at) / 1000;
  return h("div", { class: "card" },
    h("header", { class: "card-header" },
      h("h2", {}, `Run ${run.id}`),
      stateBadge(run),
      h("span", { class: "muted" }, described),
      // A screen reader should announce the steps, not each second.
      h("span", { class: "muted push", "aria-hidden": !run.ended_at }, `${moment(run.created_at)} · ${duration(seconds)}`)),
    h("div", { class: "card-body" }, account(run)));
}

/** `described` says its settings. Without a run, the page invites one. */
export function showOutcome(run, described) {
  show("status", run ? status(run, described) : invitation());
  const finished = run?.ended_at && run.state === "finished" ? run : undefined;
  if (finished?.id === drawn.id) return;
  drawn.leaving.abort();
  drawn = { id: finished?.id, leaving: new AbortController() };
  document.getElementById("figures").replaceChildren(...(finished?.figures ?? []).map((data) => drawFigure(data, drawn.leaving.signal)));
  document.getElementById("afterword").hidden = !finished;
  show("code", finished?.code);
}
