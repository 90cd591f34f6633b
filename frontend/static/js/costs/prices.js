// The list prices, each with room for the user's own.

import { h } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { Edit } from "../lib/edits.js";
import { onSubmit } from "../lib/forms.js";
import { NUMBER_FIELD } from "../lib/number_fields.js";
import { card, toast } from "../lib/parts.js";
import { rest } from "../lib/rest.js";
import { setValues, valuesOf } from "./fields.js";
import { grid, problemOf } from "./parts.js";

const form = document.getElementById("prices");
const problem = h("p", { class: "notice error", role: "alert" });
let edit;
let draft;

const COLUMNS = [
  { title: "Price", cell: ({ title, name }) => [title, h("span", { class: "working mono" }, name)] },
  { title: "Per", cell: (price) => price.per },
  { title: "Listed", class: "number", cell: (price) => [!price.is_confirmed && h("span", { class: "badge" }, "Undated source"), ` $${price.usd.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 6 })}`] },
  { title: "Yours", class: "number", cell: ({ name, title }) => h("input", { name, ...NUMBER_FIELD, min: 0, step: "any", "aria-label": title }) },
];

function fill({ listed, overrides }) {
  const own = Object.fromEntries(listed.map(({ name }) => [name, overrides[name] ?? null]));
  setValues(form, own);
  edit.restart(own);
}

function draw({ listed, overrides, region, as_of: asOf }) {
  edit = new Edit({}, { labels: Object.fromEntries(listed.map(({ name, title }) => [name, title])), words: (usd) => `$${usd}` });
  form.replaceChildren(edit.notice, problem, card("In USD", `AWS's list for ${region}, as of ${asOf}`, grid(COLUMNS, listed),
    h("footer", { class: "card-footer" }, h("span", { class: "muted small" }, "Empty a field to go back to the listed price."),
      h("div", { class: "actions" }, h("button", { class: "button primary", "data-needs": "admin" }, "Save prices")))));
  fill({ listed, overrides });
  draft = keepDraft(form);
}

onSubmit(form, async () => {
  const overrides = valuesOf(form);
  fill(await edit.save(overrides, (_changes, seen) => rest("PUT", "prices/", { overrides, seen })));
  draft.forget();
  toast("Saved. Every estimate now uses these prices.");
}, problem);
rest("GET", "prices/").then(draw, problemOf(form));
