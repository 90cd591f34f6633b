// When a write to a global table was made, and by which request.

import { h } from "./dom.js";
import { moment } from "./words.js";

/** Writes that conflict are often less than a second apart. */
export const instant = (unixS) => `${moment(unixS)}.${String(new Date(unixS * 1000).getMilliseconds()).padStart(3, "0")}`;

export const requestLink = (id) =>
  id ? h("a", { href: `/requests/${id}/`, title: id }, h("code", {}, `…${id.slice(-8)}`)) : h("span", { class: "muted" }, "not from an AWS client");
