// What the user is shown when a save did not go through, and how two people's edits become one.

import { confirmDialog } from "../lib/dialogs.js";
import { h, icon } from "../lib/dom.js";
import { choice } from "../lib/fields.js";
import { toast } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { dataTable } from "../lib/table.js";
import { isObject } from "../lib/values.js";
import { button } from "./controls.js";
import { differences, merge } from "./merge.js";
import { renamed } from "./model.js";
import { base, isDirty, leaveForNew, rebase, saveError, theirs } from "./saving.js";
import { design } from "./store.js";

const MAX_CHANGES_SHOWN = 100;
const MAX_CHARACTERS = 200;

const where = (trail) => trail.join(" › ").replaceAll("_", " ");

function shown(value) {
  if (value === undefined || value === null || value === "") return h("span", { class: "muted" }, "nothing");
  const text = typeof value === "string" ? value : (isObject(value) && value.name) || JSON.stringify(value);
  return h("span", { class: "value" }, text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS).toWellFormed()}…` : text);
}

function choices(clashes) {
  const option = (place, side, value) => choice(shown(value), { type: "radio", name: `side-${place}`, value: side, required: true });
  return [
    h("h3", {}, "You both changed these. Choose one of each."),
    h("div", { class: "versions" }, dataTable(["Part", "Yours", "Theirs"],
      clashes.map((clash, place) => [where(clash.trail), option(place, "mine", clash.mine), option(place, "theirs", clash.theirs)]))),
    choice("Keep what I do not choose in a copy of the design", { name: "keep", checked: true }),
  ];
}

function review() {
  const stored = theirs;
  const merged = (choose) => {
    let place = 0;
    return merge(base.design, design, stored.design, (clash) => choose(clash, place++));
  };
  const clashes = [];
  merged((clash) => clashes.push(clash));
  const changes = differences(base.design, stored.design);

  async function combine(form) {
    const chosen = (isWanted) => merged((clash, place) => ((form.get(`side-${place}`) === "mine") === isWanted ? clash.mine : clash.theirs));
    const copy = form.has("keep") && await rest("POST", "designs/", { design: renamed(chosen(false), "not chosen") });
    rebase(stored, chosen(true));
    toast(copy ? `Merged. The other values are in “${copy.name}”.` : "Merged.");
  }

  return confirmDialog({
    title: "Somebody else changed this design",
    body: [
      h("p", {}, clashes.length ? "What only one of you changed is kept." : "You changed different things, so all of both is kept."),
      h("div", { class: "versions" }, dataTable(["They changed", "From", "To"],
        changes.slice(0, MAX_CHANGES_SHOWN).map(({ trail, before, after }) => [where(trail), shown(before), shown(after)]))),
      changes.length > MAX_CHANGES_SHOWN && h("p", { class: "muted" }, `And ${changes.length - MAX_CHANGES_SHOWN} more.`),
      clashes.length > 0 && choices(clashes),
    ],
    confirmLabel: "Merge",
    action: combine,
  });
}

const banner = (tone, words, ...buttons) => h("div", { class: ["notice row", tone] }, icon(tone), h("span", { class: "grow" }, words), buttons);

export function saveTrouble() {
  if (theirs) {
    return banner("warning", `Somebody else has changed this design.${isDirty() ? " Your edits are kept here, and are saved once you merge." : ""}`,
      isDirty() && button("conflict", "Save mine as a copy", () => leaveForNew(renamed(design, "my version")), { class: "small" }),
      button("conflict", "Review and merge", review, { class: "small primary" }));
  }
  if (saveError?.status === 404) {
    return banner("error", "Somebody has deleted this design. It is still on this page.",
      button("conflict", "Save as a new design", () => leaveForNew(design), { class: "small primary" }));
  }
  return saveError && banner("error", `Not saved. ${saveError.message}${saveError.isPassing ? " Trying again." : ""}`);
}
