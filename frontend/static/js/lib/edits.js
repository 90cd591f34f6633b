// Saving a form that may be stale, so that nobody's change is undone unasked. The server's side is console/common/rest/edits.py.

import { h } from "./dom.js";
import { choice } from "./fields.js";
import { tableParts } from "./table.js";

const isSame = (one, other) => JSON.stringify(one ?? null) === JSON.stringify(other ?? null);

/** Each of several texts, without the lines that all of them start and end with. */
export function differingLines(texts) {
  const all = texts.map((text) => text.split(/\r?\n/));
  for (const [place, take] of [[0, "shift"], [-1, "pop"]]) {
    while (all.every((lines) => lines.length > 0 && lines.at(place) === all[0].at(place))) {
      for (const lines of all) lines[take]();
    }
  }
  return all.map((lines) => h("pre", {}, lines.join("\n")));
}

export class Edit {
  /** Put this into the form. After a refusal it shows the difference, and the way to save all the same. */
  notice = h("div", { class: "notice warning stale", role: "group", "aria-label": "Changed by someone else", hidden: true });
  #seen;
  #labels;
  #cells;
  #theirs = {};

  /**
   * `seen` has each setting as the form first shows it, with null for one that is not set. `labels` names them.
   * `words(value, name)` shows a value, or `cells([was, theirs, yours])` all three.
   */
  constructor(seen, { labels, words = String, cells }) {
    this.#seen = seen;
    this.#labels = labels;
    this.#cells = cells ?? ((values, name) => values.map((value) => ((value ?? "") === "" ? "Not set" : words(value, name))));
  }

  /** The form now shows these values, as after a save. */
  restart(seen) {
    this.#seen = seen;
  }

  /** `send(changes, seen)` makes the request, with `seen` in its body. Gives its reply, or throws as it does. */
  async save(values, send) {
    if (this.notice.querySelector(":checked")) this.#seen = { ...this.#seen, ...this.#theirs };
    const changes = Object.fromEntries(Object.entries(values).filter(([name, value]) => !isSame(value, this.#seen[name])));
    this.notice.replaceChildren();
    this.notice.hidden = true;
    try {
      return await send(changes, this.#seen);
    } catch (error) {
      if (error.body?.code === "StaleEdit") {
        this.#show(error.body.theirs, values);
        error.message = "Nothing was saved.";
      }
      throw error;
    }
  }

  #show(theirs, values) {
    this.#theirs = theirs;
    const row = (name) => [this.#labels[name] ?? name, ...this.#cells([this.#seen[name], theirs[name], values[name]], name)];
    this.notice.replaceChildren(
      h("p", {}, "Someone else has changed this since you opened it."),
      h("table", {}, tableParts(["Setting", "Was", "Theirs", "Yours"], Object.keys(theirs).map(row))),
      choice("Replace theirs with mine", { "data-no-draft": true }));
    this.notice.hidden = false;
    this.notice.scrollIntoView({ block: "nearest" });
  }
}
