// The list prices, each with room for the user's own.

import { toast } from "../dialogs.js";
import { h } from "../dom.js";
import { rest } from "../rest.js";
import { setValues, valuesOf } from "./fields.js";
import { card, grid, showProblem } from "./parts.js";

const form = document.getElementById("prices");

const COLUMNS = [
  { title: "Price", cell: ({ title, name }) => [title, h("span", { class: "working mono" }, name)] },
  { title: "Per", cell: (price) => price.per },
  { title: "Listed", class: "number", cell: (price) => [!price.is_confirmed && h("span", { class: "badge" }, "Undated source"), ` $${price.usd.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 6 })}`] },
  { title: "Yours", class: "number", cell: ({ name, title }) => h("input", { name, type: "number", min: 0, step: "any", disabled: document.body.dataset.role === "viewer", "aria-label": title }) },
];

function draw({ listed, overrides, region, as_of: asOf }) {
  form.replaceChildren(card("In USD", `AWS's list for ${region}, as of ${asOf}`, grid(COLUMNS, listed),
    h("footer", { class: "card-footer" }, h("span", { class: "muted small" }, "Empty a field to go back to the listed price."),
      h("div", { class: "actions" }, h("button", { class: "button primary", "data-needs": "admin" }, "Save prices")))));
  setValues(form, overrides);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  rest("PUT", "prices/", { overrides: valuesOf(form) }).then(() => toast("Saved. Every estimate now uses these prices."), (error) => toast(error.message, "error"));
});
rest("GET", "prices/").then(draw, (error) => showProblem(form, error));
