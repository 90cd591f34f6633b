// Buttons that make a design of traffic and open it. Any page that has one loads this module.

import { h } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { rest } from "../lib/rest.js";
import { filters } from "./filters.js";

/** `source` is a `recording`, or else what to put in place of the page's filters. `tab` is the Designer's. */
export const designButton = (label, source, tab) => h("button", {
  type: "button", class: "button small", "data-needs": "operator", "data-to-design": tab,
  ...Object.fromEntries(Object.entries(source).map(([name, value]) => [`data-${name}`, value])),
}, label);

onAction("[data-to-design]", async ({ dataset: { toDesign: tab, recording, table } }) => {
  const source = recording ? { recording } : { ...filters(), ...(table && { table }) };
  const { id } = await rest("POST", "designs/from-traffic/", source);
  location.assign(`/designs/${id}/?tab=${tab}`);
});
