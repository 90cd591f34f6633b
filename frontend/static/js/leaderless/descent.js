// What descends from what: the pasts that the siblings' writers had seen on the left, the siblings on the right.

import { h, svg } from "../lib/dom.js";
import { title } from "./siblings.js";

const BOX = { width: 176, height: 40 };
const STEP = { x: 224, y: 50 };
const LABEL_CHARACTERS = 23;

/** Ancestors come after their parents, so one pass gives each its column. */
function layOut(ancestors, siblings) {
  const boxes = [];
  for (const { clock, parents } of ancestors) {
    const column = Math.max(-1, ...parents.map((parent) => boxes[parent].column)) + 1;
    boxes.push({ column, parents, name: "Seen before", label: clock.join(" ") });
  }
  const last = Math.max(-1, ...boxes.map((box) => box.column)) + 1;
  boxes.push(...siblings.map((sibling, index) => ({ column: last, parents: sibling.parents, name: title(index), label: sibling.dot, isSibling: true })));
  const columns = [...Map.groupBy(boxes, (box) => box.column).values()];
  const rows = Math.max(...columns.map((column) => column.length));
  for (const column of columns) {
    column.forEach((box, place) => Object.assign(box, { x: 1 + box.column * STEP.x, y: 1 + (place + (rows - column.length) / 2) * STEP.y }));
  }
  return { boxes, width: last * STEP.x + BOX.width + 2, height: (rows - 1) * STEP.y + BOX.height + 2 };
}

function edge(from, to) {
  const [startX, startY, endX, endY] = [from.x + BOX.width, from.y + BOX.height / 2, to.x - 2, to.y + BOX.height / 2];
  const middleX = (startX + endX) / 2;
  return svg("path", { d: `M${startX} ${startY}C${middleX} ${startY} ${middleX} ${endY} ${endX} ${endY}m-5 -4l5 4l-5 4` });
}

const drawn = ({ x, y, name, label, isSibling }) => svg("g", { class: isSibling && "sibling", transform: `translate(${x} ${y})` },
  svg("title", {}, `${name}: ${label}`),
  svg("rect", { ...BOX, rx: 6 }),
  svg("text", { x: 10, y: 17 }, name),
  svg("text", { x: 10, y: 32, class: "mono" }, label.length > LABEL_CHARACTERS ? `${label.slice(0, LABEL_CHARACTERS - 1)}…` : label));

export function descentGraph({ ancestors, siblings }) {
  const { boxes, width, height } = layOut(ancestors, siblings);
  const words = siblings.map(({ parents }, index) =>
    `${title(index)} descends from ${parents.map((parent) => boxes[parent].label).join(" and ") || "nothing"}.`).join(" ");
  return h("figure", { class: "descent" },
    h("div", { class: "table-scroll", tabindex: 0 }, svg("svg", { width, height, role: "img", "aria-label": words },
      boxes.map((box) => box.parents.map((parent) => edge(boxes[parent], box))),
      boxes.map(drawn))),
    h("figcaption", { class: "hint" },
      ancestors.length > 0 ? "An arrow leads from what a writer had seen to what it wrote. " : "Each writer wrote without having seen the item. ",
      "A dot names one write: the actor that issued it, and a counter."));
}
