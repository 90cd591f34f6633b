// The table's saved searches, as links at the foot of the search form.

import { tableName } from "../lib/current_table.js";
import { confirmDialog } from "../lib/dialogs.js";
import { byId, h, icon, show } from "../lib/dom.js";
import { choice, textField } from "../lib/fields.js";
import { onAction } from "../lib/forms.js";
import { latest } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { form, readSearch } from "./search.js";

const PATH = `tables/${tableName}/searches/`;

let searches = [];
let shownParameters;

const isShown = (search) => `${new URLSearchParams(search.parameters)}` === shownParameters;

function draw() {
  show("saved-searches", searches.map((search) => h("li", { "data-key": search.id },
    h("a", { href: search.page, class: "truncate", "aria-current": isShown(search) && "true" }, search.name),
    isShown(search) && h("button", { type: "button", class: "button quiet small icon-only", "data-unsave": search.id, "data-needs": "operator", title: "Remove", "aria-label": `Remove the saved search ${search.name}` }, icon("close")))));
}

const load = latest(() => rest("GET", PATH), ({ results }) => {
  searches = results;
  draw();
}, (error) => show("saved-problem", error && `The saved searches could not be read. ${error.message}`));

/** Mark the one that is this search, if any is. */
export function markSaved(search) {
  shownParameters = `${search}`;
  draw();
}

onAction("#save-search", async () => {
  if (!form.reportValidity()) return;
  const parameters = `${readSearch()}`;
  const namesake = (name) => searches.find((search) => search.name === name.trim());
  const replacing = choice("Replace the search that has this name", { name: "replace", "data-no-draft": true });
  replacing.hidden = true;
  const oninput = ({ target }) => { replacing.hidden = !namesake(target.value); };
  const isSaved = await confirmDialog({
    title: "Save this search",
    body: [textField("Name", "Everyone who can see this table can run it.", { name: "name", required: true, maxlength: 80, oninput }), replacing],
    confirmLabel: "Save",
    async action(values) {
      const old = values.has("replace") && namesake(values.get("name"));
      try {
        await (old ? rest("PATCH", `${PATH}${old.id}/`, { parameters }) : rest("POST", PATH, { name: values.get("name"), parameters }));
      } finally {
        // The name may have been taken since the list was read.
        await load();
        replacing.hidden = !namesake(values.get("name"));
      }
    },
  });
  if (isSaved) form.requestSubmit();
});

onAction("[data-unsave]", async ({ dataset }) => {
  const { id, name } = searches.find((search) => search.id === dataset.unsave);
  const isRemoved = await confirmDialog({
    title: `Remove the saved search “${name}”?`,
    body: "It goes for everyone. No item is changed.",
    confirmLabel: "Remove",
    danger: true,
    action: () => rest("DELETE", `${PATH}${id}/`).catch((error) => {
      if (error.status !== 404) throw error;
    }),
  });
  await load();
  if (isRemoved) byId("save-search").focus();
});

load();
