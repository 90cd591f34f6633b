// A live table's auto scaling: the form that sets it, and what it has done.

import { h, patch } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { Edit } from "../lib/edits.js";
import { choice } from "../lib/fields.js";
import { onSubmit } from "../lib/forms.js";
import { NUMBER_FIELD } from "../lib/number_fields.js";
import { card, notice, toast } from "../lib/parts.js";
import { clock, figure } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { TARGET } from "./assumptions.js";
import { control, setValues, valuesOf } from "./fields.js";
import { grid, subject } from "./parts.js";

const SHOWN_ACTIVITIES = 6;
const SCALES = [[1, "Real time"], [5, "5 times as fast"], [10, "10 times as fast"], [30, "30 times as fast"], [60, "A minute each second"]];

const lane = ({ index, direction }) => `${subject(index)}, ${direction}s`;

const aim = (policy) => `${figure(policy.min_units)} to ${figure(policy.max_units)} units, ${policy.target_percent === null ? "with no target" : `aiming at ${policy.target_percent}% used`}`;
const nameOf = ({ index, direction }) => `${index ?? ""}/${direction}`;
const byName = (rows, value) => Object.fromEntries(rows.map((row) => [nameOf(row), value(row)]));

/** The card for a table's Metrics. */
export function scalingSummary({ policies, activities, capacities, time_scale: timeScale }, table) {
  if (capacities.length === 0) return null;
  return card("Auto scaling", policies.length > 0 && timeScale > 1 && `${timeScale} times as fast`, h("ol", { class: "findings" },
    h("li", {},
      policies.map((policy) => h("span", {}, `${lane(policy)}: ${aim(policy)}`)),
      h("a", { href: `/tables/${table}/cost/` }, policies.length > 0 ? "Change" : "Off. Set it up")),
    activities.slice(0, SHOWN_ACTIVITIES).map((change) => h("li", {},
      h("strong", {}, `${lane(change)}: ${change.to_units > change.from_units ? "up" : "down"} from ${figure(change.from_units)} to ${figure(change.to_units)}`),
      h("span", { class: "muted small" }, `at ${clock(change.at)}`)))));
}

const input = (name, words, attributes) => ({
  title: words,
  class: "number",
  cell: (row) => h("input", { name, ...NUMBER_FIELD, required: true, "aria-label": `${lane(row)}: ${words}`, ...attributes(row) }),
});
const units = (value) => ({ value, min: 1, max: 40000 });

const COLUMNS = [
  { title: "Scale", cell: (row) => choice(lane(row), { name: "is_on", value: nameOf(row) }) },
  { title: "Now", class: "number", cell: (row) => h("span", { class: "now" }, figure(row.units)) },
  input("min_units", "Least", (row) => units(row.units)),
  input("max_units", "Most", (row) => ({ value: Math.min(40000, row.units * 100), min: 1 })),
  input("target_percent", "Target, %", () => ({ value: TARGET.value, min: 10, max: TARGET.max, step: "any", required: false, placeholder: "None" })),
];

/** Gives a function that shows a later state's capacities without touching what is being typed. */
export function mountScaling(holder, table, { capacities, policies, time_scale: timeScale }) {
  if (capacities.length === 0) {
    holder.replaceChildren(notice("info", "Auto scaling is for provisioned tables. This one is on demand; change that in ", h("a", { href: `/tables/${table}/settings/` }, "Settings"), "."));
    return () => {};
  }
  const edit = new Edit({}, {
    labels: { time_scale: "Time scale", ...byName(capacities, lane) },
    words: (value, name) => (name === "time_scale" ? new Map(SCALES).get(value) : aim(value)),
  });
  const form = h("form", { id: "auto-scaling" }, edit.notice, card("Auto scaling", "up after 2 minutes above the target, down after 15 well below it", grid(COLUMNS, capacities),
    h("footer", { class: "card-footer scaling-footer" }, control({ name: "time_scale", label: "Time scale", options: SCALES }),
      h("div", { class: "actions" }, h("a", { href: `/tables/${table}/metrics/` }, "Watch it in Metrics"), h("button", { class: "button primary", "data-needs": "admin" }, "Save auto scaling")))));
  const rows = new Map(capacities.map((capacity, place) => [lane(capacity), form.querySelector("tbody").rows[place]]));

  async function save() {
    const wanted = capacities.flatMap(({ index, direction }) => {
      const { is_on: isOn, ...rules } = valuesOf(rows.get(lane({ index, direction })));
      return isOn ? [{ index, direction, target_percent: null, ...rules }] : [];
    });
    const timeScale = Number(form.elements.time_scale.value);
    const send = (_changes, seen) => rest("PUT", `tables/${table}/scaling/`, { time_scale: timeScale, policies: wanted, seen });
    const saved = await edit.save({ time_scale: timeScale, ...byName(wanted, (policy) => policy) }, send);
    fill(saved.policies, saved.time_scale);
    draft.forget();
    toast(saved.policies.length > 0 ? "Auto scaling is on." : "Auto scaling is off.");
  }

  function fill(stored, timeScale) {
    const seen = byName(capacities, (row) => stored.find((policy) => nameOf(policy) === nameOf(row)) ?? null);
    for (const row of capacities) setValues(rows.get(lane(row)), { ...seen[nameOf(row)], is_on: seen[nameOf(row)] !== null });
    setValues(form, { time_scale: timeScale });
    edit.restart({ ...seen, time_scale: timeScale });
  }

  fill(policies, timeScale);
  holder.replaceChildren(form);
  onSubmit(form, save);
  const draft = keepDraft(form);
  return (state) => state.capacities.filter((one) => rows.has(lane(one))).forEach((one) => patch(rows.get(lane(one)).querySelector(".now"), figure(one.units)));
}
