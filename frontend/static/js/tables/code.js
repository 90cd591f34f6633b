// A search as code, which the server writes.

import { call } from "../lib/current_table.js";
import { showDialog } from "../lib/dialogs.js";
import { h, icon } from "../lib/dom.js";
import { storage } from "../lib/drafts.js";
import { sandboxId } from "../lib/sandbox.js";

const LANGUAGES = { python: "Python (boto3)", javascript: "JavaScript (SDK v3)", cli: "AWS CLI" };

export async function showCode({ operation, request }) {
  const programs = await call("code", { [operation]: request });
  const text = h("pre", { id: "program", tabindex: 0 });
  const buttons = Object.entries(LANGUAGES).map(([language, words]) => h("button", { type: "button", value: language, onclick: () => choose(language) }, words));

  function choose(language) {
    storage.set("language", language);
    text.textContent = programs[language];
    for (const button of buttons) button.ariaPressed = button.value === language;
  }

  choose(storage.get("language") ?? "python");
  await showDialog(h("form", { method: "dialog", class: "program" },
    h("h2", { id: "dialog-title" }, `This ${operation.toLowerCase()} as code`),
    h("div", { class: "row" },
      h("div", { class: "segmented", role: "group", "aria-label": "Language" }, buttons),
      h("button", { type: "button", class: "button small push", "data-copy": "program" }, icon("copy"), "Copy")),
    h("div", { class: "code" }, text),
    h("p", { class: "hint" }, "It reads every page and prints the items. It takes its AWS key from the environment, ",
      sandboxId === "0" ? ["which ", h("code", {}, 'eval "$(ringside env)"'), " sets."] : "and needs a key of this sandbox."),
    h("div", { class: "actions" }, h("button", { class: "button primary" }, "Done"))));
}
