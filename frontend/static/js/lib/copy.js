// <button data-copy="ID"> copies the text of the element with that id.

import { delegate } from "./dom.js";
import { toast } from "./parts.js";

delegate("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    toast("Copied.");
  } catch {
    // Browsers offer no clipboard over plain HTTP, except on loopback.
    getSelection().selectAllChildren(source);
    toast("The text is selected. Press Ctrl+C or ⌘C to copy it.", "info");
  }
});
