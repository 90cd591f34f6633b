// Building and updating the DOM. Strings always become text nodes, never markup.

const SVG = "http://www.w3.org/2000/svg";
const SPRITE = new URL("../../images/icons.svg", import.meta.url).pathname;

const present = (value) => value !== null && value !== undefined && value !== false;
const flatten = (children) => children.flat(Infinity).filter(present);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (name === "class") element.setAttribute(name, flatten([value]).join(" "));
    else if (name.startsWith("aria-") && typeof value === "boolean") element.setAttribute(name, value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...flatten(children));
  return element;
}

/** h("a", {href, class: ["button", big && "primary"], onclick}, "text", child, [more]) */
export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

export const icon = (name) => svg("svg", { class: "icon", "aria-hidden": true }, svg("use", { href: `${SPRITE}#${name}` }));

/** The value that a template passed with Django's json_script filter. */
export const pageData = (id) => JSON.parse(document.getElementById(id).textContent);

export const byId = (id) => document.getElementById(id);

export const show = (id, ...children) => patch(byId(id), children);

/** Handle an event on whichever elements match, now or later. */
export function delegate(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handler(target, event);
  });
}

/**
 * Make `parent` hold `children`, changing only what differs, so that focus, selection and scroll survive.
 * Elements are matched by `data-key`, else by order. A kept element keeps its old listeners: use `delegate`.
 */
export function patch(parent, ...children) {
  const wanted = flatten(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const kind = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
  const spare = Map.groupBy(parent.childNodes, kind);
  const result = wanted.map((node) => {
    const kept = spare.get(kind(node))?.shift();
    if (kept) update(kept, node);
    return kept ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  result.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

function update(kept, wanted) {
  if (kept.isEqualNode(wanted)) return;
  if (kept instanceof Text) {
    kept.data = wanted.data;
    return;
  }
  for (const name of kept.getAttributeNames()) if (!wanted.hasAttribute(name)) kept.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (kept.getAttribute(name) !== value) kept.setAttribute(name, value);
  patch(kept, [...wanted.childNodes]);
}
