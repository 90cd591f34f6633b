// How a pattern's calls differ from the typical one. A design that is made from traffic starts with this measured.

import { h } from "../lib/dom.js";
import { figure } from "../lib/words.js";
import { boundField, button, number } from "./controls.js";
import { set } from "./store.js";

const KEYED_WITHOUT_PUT = /Get|Update|Delete|Batch|Transact/;

const sizeInWords = ({ percent, size_percent: size }) => `${figure(percent)}% of calls handle ${figure(size)}% of the typical bytes.`;

const indexInWords = ({ index, percent, hottest_percent: hottest }) =>
  `${index} takes ${figure(percent)}% of its typical write units${hottest ? `, and ${figure(hottest)}% of those under one key` : ""}.`;

export function mixFields(path, { operation, mix }, isRead) {
  const share = (label, member) => boundField(label, number([...path, "mix", member], { fractional: true, max: 100 }));
  const shares = [
    KEYED_WITHOUT_PUT.test(operation) && share("Keys with no item, %", "missing_percent"),
    !isRead && share("Failed conditions, %", "failed_percent"),
  ].filter(Boolean);
  const measured = [...mix.sizes.map(sizeInWords), ...mix.indexes.map(indexInWords)];
  const forget = () => set([...path, "mix"], { ...mix, sizes: [], indexes: [] });
  return [
    shares.length > 0 && h("div", { class: "fields", "data-key": "shares" }, shares),
    measured.length > 0 && h("div", { class: "notice info row", "data-key": "measured" },
      h("span", { class: "grow" }, h("strong", {}, "From traffic. "), measured.join(" ")),
      button(path, "Take all calls as typical", forget, { class: "small" })),
  ];
}
