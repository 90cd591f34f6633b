// The form of an experiment's settings, and its variations.

import { h, show } from "../lib/dom.js";
import { field, menu } from "../lib/fields.js";
import { NUMBER_FIELD, numberIn } from "../lib/number_fields.js";
import { figure } from "../lib/words.js";
import { prose } from "./words.js";

function control({ name, kind, least, most, choices }) {
  const shared = { id: `setting-${name}`, name };
  if (kind === "choice") return menu(shared, choices);
  if (kind === "boolean") return h("input", { ...shared, type: "checkbox" });
  return h("input", { ...shared, required: true, ...(kind === "integer" && { ...NUMBER_FIELD, min: least, max: most }) });
}

const settingField = (setting) => field(h("span", { class: "mono" }, setting.name), control(setting), [
  prose(setting.description),
  setting.kind === "integer" && [" ", h("span", { class: "limits" }, `(${figure(setting.least)} to ${figure(setting.most)})`)],
], { class: "setting" });

const input = (name) => document.getElementById(`setting-${name}`);

export class SettingsForm {
  #settings;
  #defaults;
  #variations;

  constructor({ settings, variations }) {
    this.#settings = settings;
    this.#defaults = Object.fromEntries(settings.map((setting) => [setting.name, setting.default]));
    this.#variations = Object.entries({ Defaults: {}, ...variations }).map(([label, changes]) => {
      const values = { ...this.#defaults, ...changes };
      return { label, values, button: h("button", { type: "button", class: "button small", onclick: () => this.fill(values) }, label) };
    });
    show("variations", this.#variations.map(({ button }) => button));
    show("fields", settings.map(settingField));
    document.getElementById("fields").addEventListener("input", () => this.#changed());
    this.fill({});
  }

  get values() {
    const read = ({ name, kind }) => ({ boolean: input(name).checked, integer: numberIn(input(name)) })[kind] ?? input(name).value;
    return Object.fromEntries(this.#settings.map((setting) => [setting.name, read(setting)]));
  }

  fill(values) {
    for (const { name, kind, default: usual } of this.#settings) input(name)[kind === "boolean" ? "checked" : "value"] = values[name] ?? usual;
    this.#changed();
  }

  /** The name of the variation that `values` are, or else how they differ from the defaults. */
  describe(values) {
    const changed = Object.entries(values).filter(([name, value]) => value !== this.#defaults[name]);
    return this.#variationOf(values)?.label ?? changed.map(([name, value]) => `${name} ${value}`).join(", ");
  }

  #variationOf(values) {
    return this.#variations.find((variation) => this.#settings.every(({ name }) => variation.values[name] === values[name]));
  }

  #changed() {
    const chosen = this.#variationOf(this.values);
    for (const variation of this.#variations) variation.button.ariaPressed = String(variation === chosen);
  }
}
