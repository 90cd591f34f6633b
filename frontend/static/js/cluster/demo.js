// The demo traffic switch. It moves when the feed says so, and therefore in every open browser.

import { follow, state } from "../lib/feed.js";
import { onAction } from "../lib/forms.js";
import { rest } from "../lib/rest.js";

export function followDemo() {
  const toggle = document.getElementById("demo");
  follow("demo", ({ installed, running, table }) => {
    toggle.hidden = !installed;
    toggle.ariaChecked = running;
    toggle.title = `Light reads and writes on the table ${table}`;
  });
  onAction("#demo", () => rest("PUT", "demo/", { running: !state.demo.running }));
}
