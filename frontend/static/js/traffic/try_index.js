// The button that leads from a Scan, or a wasteful Query, to its measured index.

import { byId, h, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { rest } from "../lib/rest.js";

export const whatIfUrl = (recording, run) => `/traffic/recordings/${recording}/what-if/${run ? `?run=${run}` : ""}`;

export const tryIndexButton = (pattern, size = "small") => h("button", {
  type: "button",
  class: ["button", "primary", size],
  "data-needs": "operator",
  "data-try-index": pattern,
  title: "Records the next calls with their values, and measures an index on a copy of the table",
}, "Try an index");

/** On a pattern's page, if it reads much more than it needs. */
export function offerIndex({ id, parts: [part], scanned, returned }) {
  const isWasteful = part.action === "scan" || (part.action === "query" && part.filter && returned <= scanned / 2);
  byId("try-index").hidden = !isWasteful;
  show("try-index", isWasteful && tryIndexButton(id, null));
}

onAction("[data-try-index]", async ({ dataset }) => {
  const { id, recording } = await rest("POST", `patterns/${dataset.tryIndex}/try-index/`);
  location.assign(whatIfUrl(recording, id));
});
