// The button that gives the demo a second Region and a conflict.

import { onAction } from "../lib/forms.js";
import { toast } from "../lib/parts.js";
import { rest } from "../lib/rest.js";

onAction("[data-demo-conflict]", async () => {
  toast("Making a global table, isolating its second Region for a moment, and writing one item on both sides.", "info");
  const { table } = await rest("POST", "demo/conflict/", {});
  location.assign(`/conflicts/?${new URLSearchParams({ table })}`);
});
