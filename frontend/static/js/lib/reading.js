// Controls that say how a file is to be read.

import { h } from "./dom.js";
import { textField } from "./fields.js";

export const DECIMAL_MARKS = [["", "Detect"], [".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]];

const ENCODINGS = {
  cp1252: "Windows, Western", cp1250: "Windows, Central European", cp1251: "Windows, Cyrillic", cp1253: "Windows, Greek",
  cp1254: "Windows, Turkish", cp932: "Japanese", gb18030: "Simplified Chinese", big5: "Traditional Chinese", cp949: "Korean",
  mac_roman: "Old Mac",
};

/** It offers the usual encodings, and takes any other. */
export function encodingField(attributes) {
  const element = textField("Encoding", null, { name: "encoding", list: "encodings", placeholder: "Unicode", ...attributes });
  element.append(h("datalist", { id: "encodings" }, Object.entries(ENCODINGS).map(([value, label]) => h("option", { value, label }))));
  return element;
}
