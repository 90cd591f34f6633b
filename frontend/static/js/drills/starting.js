// Starting a run.

import { confirmDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { textField } from "../lib/fields.js";
import { rest } from "../lib/rest.js";

/** Ask, start it by POST to `path`, and open its page. */
export const startRun = (name, path, { seed, ...body } = {}) => confirmDialog({
  title: `Run ${name}?`,
  confirmLabel: "Run",
  body: [
    h("p", {}, "Its workload uses scratch tables, but its faults are real: whoever uses this cluster will feel them."),
    textField("Seed (optional)", "The same seed makes the same random choices.",
      { name: "seed", inputmode: "numeric", pattern: "[0-9]{1,15}", title: "A whole number", value: seed }),
  ],
  async action(form) {
    const run = await rest("POST", path, { ...body, ...(form.get("seed") && { seed: Number(form.get("seed")) }) });
    location.assign(`/drills/runs/${run.id}/`);
  },
});
