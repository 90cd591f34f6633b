// The ranges that have lost most of their disks, and the dialog that rebuilds them.

import { confirmDialog } from "../lib/dialogs.js";
import { h, icon, show } from "../lib/dom.js";
import { follow } from "../lib/feed.js";
import { onAction } from "../lib/forms.js";
import { dataTable } from "../lib/table.js";
import { count } from "../lib/words.js";
import { rest } from "../lib/rest.js";

const SOURCES = { replica: "The replica on", older: "An older copy on" };

const COLUMNS = [
  { title: "Starts from", cell: ([{ copy, node }]) => (node ? `${SOURCES[copy]} ${node}` : "Nothing") },
  { title: "Ranges", cell: (group) => group.map(({ range }) => range).join(", ") },
];

function card(lost, running) {
  const title = running ? "Rebuilding ranges" : `${count(lost.length, "range has", "ranges have")} lost most of ${lost.length === 1 ? "its" : "their"} disks`;
  const words = running
    ? (running.obstacle ?? `${running.ranges_done} of ${count(running.ranges.length, "range")} done.`)
    : `Writes and consistent reads fail in ${lost.join(", ")}, until an admin rebuilds them from what is left.`;
  const canStart = lost.length > 0 && (!running || running.obstacle);
  return h("section", { class: "card move", "aria-label": "Lost ranges" },
    h("header", { class: "card-header" },
      h("h2", { class: "status error" }, icon("error"), title),
      canStart && h("button", { type: "button", class: "button small push", "data-rebuild": true, "data-needs": "admin" }, "Rebuild")),
    h("p", { class: "card-body" }, words));
}

export function followRebuilds() {
  let running;
  follow("health", async ({ lost_ranges: lost }) => {
    if (lost.length > 0 || running) {
      const page = await rest("GET", "rebuilds/?page_size=1").catch(() => null);
      if (page) running = page.results.find(({ ended_at: endedAt }) => endedAt === null);
    }
    show("rebuilds", (lost.length > 0 || Boolean(running)) && card(lost, running));
  });
}

function confirmRebuild({ plan, ranges, losses }) {
  const groups = [...Map.groupBy(ranges, ({ copy, node }) => `${copy} ${node}`).values()];
  return confirmDialog({
    title: `Rebuild ${count(ranges.length, "range")}?`,
    body: [
      dataTable(COLUMNS, groups, { "aria-label": "The plan" }),
      h("p", {}, h("strong", {}, "This cannot be undone.")),
      h("ul", { class: "losses" }, losses.map((loss) => h("li", {}, loss))),
    ],
    confirmLabel: "Rebuild",
    danger: true,
    typed: "rebuild",
    action: () => rest("POST", "rebuilds/", { plan }),
  });
}

onAction("[data-rebuild]", () => rest("POST", "rebuilds/preview/", {}).then(confirmRebuild));
