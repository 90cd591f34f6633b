// Comparing a recording with an older one, as `ringside diff` does.

import { byId, h, icon, patch, show } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { field, menu, numberField } from "../lib/fields.js";
import { onSubmit } from "../lib/forms.js";
import { badge, notice, status } from "../lib/parts.js";
import { rest, restPages } from "../lib/rest.js";
import { dataTable, scroller } from "../lib/table.js";
import { figure, moment, sentence } from "../lib/words.js";
import { patternView } from "./pattern_view.js";

const TONES = { came: "info", went: "neutral", changed: "warning" };

const step = (before, after) => (before === after ? figure(after) : `${figure(before)} → ${figure(after)}`);
const stepColumn = (title, name) => ({ title, class: "number", cell: (change) => step((change.old ?? change.new)[name], (change.new ?? change.old)[name]) });

const COLUMNS = [
  { title: "Pattern", cell: (change) => patternView(change) },
  { title: "Change", cell: ({ change, faults }) => [badge(TONES[change], sentence(change)), faults.map((words) => h("p", {}, status("error", words)))] },
  stepColumn("Calls", "calls"),
  stepColumn("Read units", "read_units"),
  stepColumn("Write units", "write_units"),
  stepColumn("Scanned", "scanned"),
  stepColumn("Errors", "errors"),
];

function showComparison(comparison) {
  const { old, new: now, changes } = comparison;
  const tone = (comparison.is_worse && "error") || (now.incomplete ? "warning" : "ok");
  show("verdict",
    notice(tone, h("strong", {}, comparison.verdict), " ", comparison.faults.join(" ")),
    h("p", {}, `In all: read units ${step(old.read_units, now.read_units)}, write units ${step(old.write_units, now.write_units)}.`),
    h("details", {}, h("summary", {}, "As Markdown, for a pull request"),
      h("div", { class: "code" }, h("pre", { id: "markdown", tabindex: 0 }, comparison.markdown),
        h("button", { type: "button", class: "button small", "data-copy": "markdown" }, icon("copy"), "Copy"))));
  show("changes", changes.length > 0 && scroller(dataTable(COLUMNS, changes), "List of changes"));
}

export async function offerComparison(id) {
  const others = (await restPages("recordings/")).found.filter((other) => other.id !== id && !other.is_running);
  if (others.length === 0) return;
  const form = byId("compare");
  const options = others.map((other) => [other.id, `${other.name}, ${moment(other.started_at)}`]);
  patch(form,
    field("The old recording", menu({ name: "old" }, options, others.find((other) => other.id < id)?.id)),
    numberField("Tolerance in percent", null, { name: "tolerance", value: 10, min: 0, max: 1e6, step: "any" }),
    h("button", { class: "button" }, "Compare"));
  byId("comparing").hidden = false;
  keepDraft(form);
  onSubmit(form, async (fields) => showComparison(await rest("GET", `recordings/${id}/diff/?${new URLSearchParams(fields)}`)));
}
