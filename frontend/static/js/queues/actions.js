// What can be done to one queue. Each takes the queue, and resolves to whether it was done.

import { confirmDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { choice, field, textField } from "../lib/fields.js";
import { toast } from "../lib/parts.js";
import { count } from "../lib/words.js";
import { rest } from "../lib/rest.js";
import { limitedField } from "./settings.js";

export { edit } from "./settings.js";

const REDRIVE_STEP = 1000;

export function send({ name, delay_s: delayS, fifo, content_deduplication: byContent }) {
  const text = h("textarea", { name: "body", class: "mono", rows: 6, required: true, spellcheck: "false" });
  return confirmDialog({
    title: `Send to ${name}`,
    confirmLabel: "Send",
    body: [
      field("Body", text),
      fifo ? [
        textField("Group", "The messages of one group are received in order.", { name: "group", required: true }),
        textField(`Deduplication id${byContent ? " (optional)" : ""}`,
          `For five minutes, another message with this id is dropped.${byContent ? " Without one, the body counts." : ""}`,
          { name: "deduplication_id", required: !byContent, value: byContent ? "" : Date.now().toString(36) }),
      ] : limitedField("delay_s", "Delay (seconds)", "It stays hidden for so long.", delayS),
    ],
    async action(form) {
      const more = fifo
        ? { group: form.get("group"), deduplication_id: form.get("deduplication_id") || undefined }
        : { delay_s: Number(form.get("delay_s")) };
      const { repeat } = await rest("POST", `queues/${name}/messages/`, { body: text.value, ...more });
      if (repeat) toast("The queue dropped it, as it repeats a message of the last five minutes.", "info");
      else toast("Sent.");
    },
  });
}

/** Stops at the number that waited at the start, as messages that still fail may come back meanwhile. */
async function move(name, options) {
  const { counts } = await rest("GET", `queues/${name}/`);
  let [total, moved] = [0, 0];
  do {
    ({ moved } = await rest("POST", `queues/${name}/redrive/`, { ...options, limit: REDRIVE_STEP }));
    total += moved;
  } while (moved === REDRIVE_STEP && total < counts?.waiting);
  if (total > 0) toast(`Moved ${count(total, "message")}.`);
  else toast("No waiting message had a queue to go to.", "info");
}

/** A queue takes its own dead letters back, or hands out those that it holds. The middle queue of a chain can do either. */
export function redrive({ name, dead, dead_letters: policy, dead_letter_queue_missing: isMissing, sources }) {
  const canTake = policy && !isMissing;
  const canGive = !canTake || sources.length > 0;
  const way = (value, checked, words) => (canTake && canGive
    ? choice(words, { type: "radio", name: "way", value, checked })
    : h("p", {}, words));
  return confirmDialog({
    title: "Redrive dead letters",
    confirmLabel: "Redrive",
    body: [
      canTake && way("back", dead !== 0, `The messages of ${name} that wait in ${policy.queue} come back.`),
      canGive && way("out", dead === 0, `The messages that wait in ${name} move out.`),
      canGive && textField("Move out to (optional)", "Without a queue, each goes back to the one that gave up on it.", { name: "to" }),
      h("p", {}, "Their age and their count of receives start again."),
    ],
    action(form) {
      const to = form.get("to")?.trim() || undefined;
      if (canGive && form.get("way") !== "back") return move(name, { to });
      if (to) throw new Error(`These messages come back to ${name}. Empty “Move out to”, or choose to move messages out.`);
      return move(policy.queue, { only_from: name });
    },
  });
}

export const purge = ({ name }) => confirmDialog({
  title: `Purge ${name}?`,
  body: "Every message in it is deleted, also those in flight. The queue stays.",
  confirmLabel: "Purge",
  danger: true,
  typed: name,
  action: () => rest("POST", `queues/${name}/purge/`),
});

export const remove = ({ name, sources }) => confirmDialog({
  title: `Delete ${name}?`,
  body: `Its messages go with it.${sources.length > 0 ? ` It takes the dead letters of ${count(sources.length, "queue")}, where failing messages would keep coming back.` : ""}`,
  confirmLabel: "Delete",
  danger: true,
  typed: name,
  action: () => rest("DELETE", `queues/${name}/`),
});
