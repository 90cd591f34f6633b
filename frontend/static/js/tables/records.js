// One record of a stream: a line that opens to show its images.

import { h, icon } from "../lib/dom.js";
import { clock, moment } from "../lib/words.js";
import { itemUrl, keys } from "../lib/current_table.js";
import { attribute, attributeNames, same, showValue, visible } from "../lib/values.js";
import { changes, single } from "./versions.js";

const KEY_CHARACTERS = 100;
const VALUE_CHARACTERS = 30;
const NAMED_CHANGES = 4;
const EVENTS = { INSERT: ["ok", "plus", "Insert"], MODIFY: ["info", "edit", "Modify"], REMOVE: ["error", "trash", "Remove"] };
const EXPIRY = ["warning", "stale", "Expired"];

const joined = (parts, separator) => parts.flatMap((part, index) => (index ? [separator, part] : [part]));

function gist(before, after) {
  if (!before || !after) return visible(attributeNames(keys, [before, after]).slice(keys.length).join(", "));
  const brief = (item, name) => (attribute(item, name) ? showValue(item[name], VALUE_CHARACTERS) : "absent");
  const changed = attributeNames([], [before, after]).filter((name) => !same(attribute(before, name), attribute(after, name)));
  const named = changed.slice(0, NAMED_CHANGES).map((name) => [visible(name), " ", brief(before, name), " → ", brief(after, name)]);
  return joined([...named, ...(changed.length > NAMED_CHANGES ? [`${changed.length - NAMED_CHANGES} more`] : [])], " · ");
}

function images({ Keys: key, OldImage: before, NewImage: after }) {
  if (before && after) return changes(before, after);
  if (before || after) return single(after ? "New image" : "Old image", before ?? after);
  return single("Key", key);
}

export function recordLine({ eventName, userIdentity, dynamodb: change }, onOpen) {
  const [tone, symbol, words] = userIdentity ? EXPIRY : EVENTS[eventName];
  const at = change.ApproximateCreationDateTime;

  // Most records are never opened, so their images are laid out only then.
  function toggled() {
    if (!details.open) return;
    onOpen();
    if (details.childElementCount > 1) return;
    details.append(h("div", { class: "stack" },
      images(change),
      h("p", { class: "hint" }, `Sequence number ${change.SequenceNumber} · `, h("a", { href: itemUrl(change.Keys) }, "Open the item as it is now"))));
  }

  const details = h("details", { ontoggle: toggled }, h("summary", {},
    icon("next"),
    h("time", { class: "muted", title: moment(at) }, clock(at)),
    h("span", { class: ["badge", tone] }, icon(symbol), words),
    h("span", { class: "truncate" }, joined(keys.map(({ name }) => showValue(change.Keys[name], KEY_CHARACTERS)), " / ")),
    h("span", { class: "truncate muted" }, gist(change.OldImage, change.NewImage))));
  return h("li", {}, details);
}
