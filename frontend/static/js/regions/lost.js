// The Conflicts page's list of the writes that global tables have lost, read again while it is in view.

import { showKey } from "../leaderless/places.js";
import { byId, delegate, h, icon, pageData, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { badge, empty } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { clock, counted, exact } from "../lib/words.js";
import { lostWrite, merge, restore } from "./lost_write.js";

const REFRESH_MS = 1000;
const PAGE_SIZE = 25;

const { table } = pageData("filters");
const list = (parameters) => rest("GET", `conflicts/lost/?${new URLSearchParams({ ...(table && { table }), ...parameters })}`);

let page = 1;
let openId = Number(location.hash.match(/^#lost-(\d+)$/)?.[1]) || undefined;
let shown = {};

/** Items can be large, so the list is read only when it has changed. */
async function loadList() {
  const { total, count, results } = await list({ page_size: 1 });
  page = Math.max(1, Math.min(page, Math.ceil(count / PAGE_SIZE)));
  const version = [total, count, results[0]?.id, page].join();
  return shown.listing?.version === version ? shown.listing : { ...(await list({ page, page_size: PAGE_SIZE })), version };
}

async function load() {
  const listing = await loadList();
  const id = openId ?? listing.results[0]?.id;
  return { listing, id, loss: id && (await rest("GET", `conflicts/lost/${id}/`).catch((error) => error)) };
}

const entry = (loss) => h("li", { "data-key": loss.id },
  h("a", { href: `#lost-${loss.id}`, "data-lost": loss.id, "aria-current": loss.id === openId },
    h("span", { class: "truncate" }, showKey(loss)),
    loss.restored_at ? badge("ok", "Restored") : badge("warning", `Lost in ${loss.region}`),
    h("span", { class: "truncate muted small" }, loss.table),
    h("span", { class: "muted small" }, clock(loss.written_at))));

const turn = (words, step, isPossible) => h("button", { type: "button", class: "button small", "data-turn": step, "aria-disabled": !isPossible }, words);

function draw(found) {
  shown = found;
  const { listing, id, loss } = found;
  const isGone = loss?.status === 404;
  openId = isGone ? undefined : id;
  listing.results = listing.results.map((one) => (one.id === loss?.id ? loss : one));
  show("lost-note", `${counted(listing.total, "write")}${listing.total > listing.count ? `; the latest ${exact(listing.count)} are kept` : ""}`);
  show("lost-list", listing.results.map(entry), listing.count === 0 && h("li", {}, empty("ok", "No write has been lost",
    ["To lose one, isolate a Region on ", h("a", { href: "/regions/" }, "the Regions page"), " and write the same item on both sides. It appears here once they are in touch again."])));
  byId("lost-pages").hidden = listing.count <= PAGE_SIZE;
  show("lost-pages", turn("Newer", -1, listing.previous), turn("Older", 1, listing.next));
  byId("lost-write").hidden = !loss || isGone;
  byId("lost-write").inert = false;
  if (loss instanceof Error) show("lost-write", h("p", { class: "card-body" }, icon("error"), ` The item could not be read. ${loss.message}`));
  else if (loss) show("lost-write", lostWrite(loss));
}

const refresh = poll(load, draw, REFRESH_MS, (error) => show("lost-problem", error && [icon("stale"), `This list is not current. ${error.message}`]));

delegate("click", "[data-lost]", (link) => {
  openId = Number(link.dataset.lost);
  // The buttons on show belong to what was open before.
  byId("lost-write").inert = true;
  refresh();
});
onAction("[data-turn]", (button) => {
  page += Number(button.dataset.turn);
  return refresh();
});
onAction("[data-restore]", () => restore(shown.loss).then(refresh));
onAction("[data-merge]", () => merge(shown.loss).then(refresh));
