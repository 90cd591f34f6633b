// The Users page's list of what a restore left disabled.

import { onSubmit } from "../lib/forms.js";
import { rest } from "../lib/rest.js";

const form = document.getElementById("disabled");
const every = document.getElementById("every-disabled");
const boxes = [...form.querySelectorAll("tbody input")];

form.addEventListener("change", ({ target }) => {
  if (target === every) {
    for (const box of boxes) box.checked = every.checked;
  }
  every.checked = boxes.every((box) => box.checked);
  form.querySelector("button").disabled = !boxes.some((box) => box.checked);
});

onSubmit(form, async (ticked) => {
  await rest("POST", "enable/", { users: ticked.getAll("users"), tokens: ticked.getAll("tokens").map(Number), keys: ticked.getAll("keys") });
  location.reload();
}, document.getElementById("disabled-refusal"));
