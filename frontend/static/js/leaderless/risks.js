// Says what a leaderless table's settings risk, as they are chosen. The words are the server's.

import { show } from "../lib/dom.js";
import { numberIn } from "../lib/number_fields.js";
import { notice } from "../lib/parts.js";
import { latest } from "../lib/polling.js";
import { rest } from "../lib/rest.js";

const fields = document.querySelector(".quorum-fields");
const { form } = fields.querySelector("input");
const control = (name) => form.elements[fields.dataset.prefix + name];

async function assess() {
  const [N, R, W] = ["n", "r", "w"].map((name) => numberIn(control(name)));
  if ([N, R, W].some(Number.isNaN)) return notice("info", "Fill in N, R and W to see what they risk.");
  const chosen = { N, R, W, Merge: control("merge").value, Sloppy: control("sloppy").checked, Buffered: control("buffered").checked };
  const { Refusal: refusal, Risks: risks } = await rest("POST", "leaderless/risks/", chosen);
  if (refusal) return notice("error", refusal);
  if (risks.length > 0) return risks.map((risk) => notice("warning", risk.Message));
  return notice("ok", "Every write is on at least two disks, and without faults every read sees the latest write.");
}

const refresh = latest(() => fields.checkVisibility() && assess(), (notices) => show("risks", notices),
  (error) => error && show("risks", notice("error", `The risks are not known. ${error.message}`)));

form.addEventListener("input", ({ target }) => (fields.contains(target) || target.name === "mode") && refresh());
refresh();
