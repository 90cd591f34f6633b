// The questions that the experiments answer.

import { h, icon, show } from "../lib/dom.js";
import { rest } from "../lib/rest.js";
import { prose } from "./words.js";

const card = ({ number, name, title, question, faults, is_computed: isComputed }) => h("li", { class: "card" },
  h("span", { class: "ordinal", "aria-hidden": true }, number),
  h("h2", {}, h("a", { href: `/experiments/${name}/` }, title)),
  h("p", {}, prose(question)),
  h("div", { class: "row" },
    faults && h("span", { class: "badge warning" }, icon("crash"), "Sets faults"),
    isComputed && h("span", { class: "badge" }, "Computed")));

rest("GET", "experiments/?page_size=100").then(
  ({ results }) => show("experiments", results.map(card)),
  (error) => show("problem", error.message));
