// Starts a scrub. The server draws the list, which refreshes itself while one runs.

import { toast } from "../lib/dialogs.js";
import { delegate } from "../lib/dom.js";
import "../drills/refresh.js";
import { rest } from "../lib/rest.js";

delegate("click", "[data-action=scrub]", () =>
  rest("POST", "scrubs/").then(() => location.reload(), (error) => toast(error.message, "error")));
