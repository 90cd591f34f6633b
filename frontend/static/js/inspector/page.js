// The Key inspector. The table, the key, the zone and the kind of read are all in the address.

import { show } from "../cluster/parts.js";
import { h } from "../lib/dom.js";
import { now } from "../lib/feed.js";
import { clock } from "../lib/words.js";
import { scalarInput } from "../tables/inputs.js";
import { call, itemUrl, keyFromParameters, keys, keyToParameters, tableName } from "../tables/table.js";
import { visible } from "../tables/values.js";
import { drawHoldings } from "./holdings.js";
import { offerRequests, suggest } from "./requests.js";

const REFRESH_MS = 1000;

const parameters = new URLSearchParams(location.search);
const key = keyFromParameters(parameters);
const inspection = document.getElementById("inspection");
const tableChoice = document.getElementById("table-name");
let timer = null;
let looks = 0;

const inputs = keys.map(({ name, type }, place) => scalarInput(type, key?.[name][type] ?? "", { id: `key-${place}`, required: true }));
show("key-fields", keys.map(({ name }, place) => h("div", { class: "field" },
  h("label", { for: `key-${place}` }, place === 0 ? "Partition key " : "Sort key ", h("code", {}, visible(name))), inputs[place].element)));

tableChoice.addEventListener("change", () => location.assign(`?${new URLSearchParams({ table: tableChoice.value })}`));

document.getElementById("lookup").addEventListener("submit", (event) => {
  event.preventDefault();
  try {
    const typed = Object.fromEntries(keys.map(({ name, type }, place) => [name, { [type]: inputs[place].read() }]));
    const kept = [...new URLSearchParams(location.search)].filter(([name]) => name === "zone" || name === "read");
    location.assign(`?${new URLSearchParams([["table", tableName], ...keyToParameters(typed), ...kept])}`);
  } catch (error) {
    show("lookup-problem", error.message);
  }
});

async function look() {
  clearTimeout(timer);
  const turn = ++looks;
  const [found, error] = await call("inspect", { Key: key }).then((reply) => [reply], (failure) => [null, failure]);
  // A look that was begun after a write must not be overdrawn by one from before it.
  if (turn !== looks) return;
  show("lookup-problem", error?.message);
  if (found) {
    inspection.hidden = false;
    drawHoldings(found);
    show("looked-at", `as of ${clock(now())}`);
    suggest(found.nodes.flatMap((node) => node.versions).find((version) => version.Item)?.Item);
  }
  if (!document.hidden && (found || error.isPassing)) timer = setTimeout(look, REFRESH_MS);
}

document.getElementById("no-key").hidden = Boolean(key);
if (key) {
  document.getElementById("edit").href = itemUrl(key);
  document.addEventListener("visibilitychange", () => document.hidden || look());
  offerRequests(key, parameters, look);
  look();
}
