// Starts a scrub. The server draws the list, which refreshes itself while one runs.

import { toast } from "../dialogs.js";
import { delegate } from "../dom.js";
import "../drills/refresh.js";
import { rest } from "../rest.js";

delegate("click", "[data-action=scrub]", () =>
  rest("POST", "scrubs/").then(() => location.reload(), (error) => toast(error.message, "error")));
