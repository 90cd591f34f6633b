// What a fault would do to ranges and data, from the server, counting the faults in force.

import { h, patch } from "../lib/dom.js";
import { inWordsOf } from "../lib/forms.js";
import { notice } from "../lib/parts.js";
import { latest } from "../lib/polling.js";
import { count, figure } from "../lib/words.js";
import { rest } from "../lib/rest.js";

function quorums({ ranges_without_quorum: stranded, ranges_already_without_quorum: already, ranges_losing_leader: led, ranges_stalled: stalled }) {
  const isSound = stranded.length + stalled.length === 0;
  return notice(isSound ? "info" : "error",
    led.length > 0 && `${count(led.length, "range")} will need a new leader. `,
    stalled.length > 0 && `${count(stalled.length, "range")} will keep a leader that cannot serve, and requests to it will fail: ${stalled.join(", ")}. `,
    stranded.length > 0 && `${count(stranded.length, "range")} will have no majority, and will refuse writes until a replica returns: ${stranded.join(", ")}.`,
    already.length > 0 && ` Of these, ${figure(already.length)} already have none.`,
    isSound && "Every range keeps a majority.");
}

/** An element, and `update(body)` to fill it, or with null to ask for the rest of the form. Only the latest answer shows. */
export function faultPreview({ withRisk = true } = {}) {
  const element = h("div", { class: "stack", "aria-live": "polite" });
  const draw = (preview) => patch(element, preview
    ? [quorums(preview), preview.remarks.length > 0 && notice("warning", preview.remarks.join(" ")), withRisk && preview.data_at_risk && notice("error", preview.data_at_risk)]
    : h("p", { class: "hint" }, "Fill in the form to see what this would do."));
  const update = latest((body) => body && rest("POST", "faults/preview/", body), draw,
    (error) => error && patch(element, notice("warning", inWordsOf(element.closest("form") ?? element, error))));
  return { element, update };
}
