// The Regions page, read again while it is in view and not paused.

import { confirmDialog } from "../lib/dialogs.js";
import { byId, icon, show } from "../lib/dom.js";
import { follow } from "../lib/feed.js";
import { textField } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { judged, pairsTable, regionCard, samplesTable, strandedTable } from "./figures.js";
import { drawMap, launch, reducedMotion } from "./map.js";

const REFRESH_MS = 1000;
const IDLE_REFRESH_MS = 3000;

const filter = byId("table");
let flows;
let isPaused = false;

function draw() {
  if (!flows) return;
  const pairs = flows.pairs.map(judged);
  byId("no-tables").hidden = pairs.length > 0;
  byId("figures").hidden = byId("caption").hidden = pairs.length === 0;
  byId("incomplete").hidden = flows.complete;
  show("region-cards", flows.regions.map(regionCard));
  drawMap(flows.regions, pairs);
  show("caption", reducedMotion.matches ? "A thicker wire carries more." : "Each mark is a sampled real write, slowed down.");
  show("pairs", pairsTable(pairs));
  show("stranded", strandedTable(flows.regions));
  show("samples", samplesTable(flows.samples));
}

const refresh = poll(() => rest("GET", `flows/regions/?${new URLSearchParams(filter?.value ? { table: filter.value } : {})}`), (found) => {
  flows = found;
  draw();
  launch(flows.samples);
}, () => !isPaused && (flows?.pairs.length > 0 ? REFRESH_MS : IDLE_REFRESH_MS),
(error) => show("problem", error && [icon("stale"), `This page is not current. ${error.message}`]));

onAction("#pause", () => {
  isPaused = !isPaused;
  show("pause", icon(isPaused ? "play" : "pause"), isPaused ? "Resume" : "Pause");
  byId("paused").hidden = !isPaused;
  refresh();
});

// Each reloads the page, whose frame lists the Regions too.
onAction("[data-add-region]", async () => (await confirmDialog({
  title: "Add a Region",
  body: textField("Name", "Such as eu-west-1. Clients that sign for this name then find its tables, and no longer the home Region’s.", { name: "name", required: true }),
  confirmLabel: "Add it",
  action: (form) => rest("POST", "regions/", { name: form.get("name").trim() }),
})) && location.reload());

onAction("[data-remove-region]", async ({ dataset: { removeRegion: name } }) => (await confirmDialog({
  title: `Remove ${name}?`,
  body: "It must be empty in every sandbox. Clients that sign for its name then reach the home Region.",
  confirmLabel: "Remove it",
  danger: true,
  action: () => rest("DELETE", `regions/${name}/`),
})) && location.assign(location.pathname));

filter?.addEventListener("change", () => {
  history.replaceState(null, "", filter.value ? `?${new URLSearchParams({ table: filter.value })}` : location.pathname);
  refresh();
});
addEventListener("resize", draw);
follow("faults", draw);
