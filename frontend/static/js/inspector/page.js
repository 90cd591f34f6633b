// The Key inspector. The table, the key, the zone and the kind of read are all in the address.

import { byId, h, show } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { now } from "../lib/feed.js";
import { field } from "../lib/fields.js";
import { onSubmit } from "../lib/forms.js";
import { poll } from "../lib/polling.js";
import { clock } from "../lib/words.js";
import { scalarInput } from "../lib/value_inputs.js";
import { call, itemUrl, keyFromParameters, keys, keyToParameters, tableName } from "../lib/current_table.js";
import { visible } from "../lib/values.js";
import { drawCopies } from "./copies.js";
import { drawHoldings } from "./holdings.js";
import { offerRequests, suggest } from "./requests.js";

const REFRESH_MS = 1000;

const parameters = new URLSearchParams(location.search);
const key = keyFromParameters(parameters);
const inspection = document.getElementById("inspection");
const tableChoice = document.getElementById("table-name");

const inputs = keys.map(({ name, type }, place) => scalarInput(type, key?.[name][type] ?? "", { id: `key-${place}`, required: true }));
show("key-fields", keys.map(({ name }, place) => field([place === 0 ? "Partition key " : "Sort key ", h("code", {}, visible(name))], inputs[place].element)));
const draft = keepDraft(byId("lookup"));

tableChoice.addEventListener("change", () => location.assign(`?${new URLSearchParams({ table: tableChoice.value })}`));

onSubmit(byId("lookup"), () => {
  const typed = Object.fromEntries(keys.map(({ name, type }, place) => [name, { [type]: inputs[place].read() }]));
  const kept = [...new URLSearchParams(location.search)].filter(([name]) => name === "zone" || name === "read");
  draft.forget();
  location.assign(`?${new URLSearchParams([["table", tableName], ...keyToParameters(typed), ...kept])}`);
}, byId("lookup-problem"));

function draw(found) {
  inspection.hidden = false;
  drawCopies(found.regions);
  drawHoldings(found);
  show("looked-at", `as of ${clock(now())}`);
  suggest(found.nodes.flatMap((node) => node.versions).find((version) => version.Item)?.Item);
}

document.getElementById("no-key").hidden = Boolean(key);
if (key) {
  document.getElementById("edit").href = itemUrl(key);
  offerRequests(key, parameters, poll(() => call("inspect", { Key: key }), draw, REFRESH_MS, (error) => show("lookup-problem", error?.message)));
}
