// Says what a leaderless table's settings risk, as they are chosen. The words are the server's.

import { h, icon, patch } from "../lib/dom.js";
import { numberIn } from "../lib/number_fields.js";
import { rest } from "../lib/rest.js";

const fields = document.querySelector(".quorum-fields");
const { form } = fields.querySelector("input");
const control = (name) => form.elements[fields.dataset.prefix + name];
const notice = (tone, words) => h("p", { class: ["notice", tone] }, icon(tone), words);

let latestAsk = 0;

async function assess() {
  const [N, R, W] = ["n", "r", "w"].map((name) => numberIn(control(name)));
  if ([N, R, W].some(Number.isNaN)) return notice("info", "Fill in N, R and W to see what they risk.");
  const chosen = { N, R, W, Merge: control("merge").value, Sloppy: control("sloppy").checked, Buffered: control("buffered").checked };
  const { Refusal: refusal, Risks: risks } = await rest("POST", "leaderless/risks/", chosen);
  if (refusal) return notice("error", refusal);
  if (risks.length > 0) return risks.map((risk) => notice("warning", risk.Message));
  return notice("ok", "Every write is on at least two disks, and without faults every read sees the latest write.");
}

async function refresh() {
  if (!fields.checkVisibility()) return;
  const thisAsk = ++latestAsk;
  const notices = await assess().catch((error) => notice("error", `The risks are not known. ${error.message}`));
  if (thisAsk === latestAsk) patch(document.getElementById("risks"), notices);
}

form.addEventListener("input", ({ target }) => (fields.contains(target) || target.name === "mode") && refresh());
refresh();
