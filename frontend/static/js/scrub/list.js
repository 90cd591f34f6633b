// Starts a scrub. The server draws the list, which refreshes itself while one runs.

import "../lib/refresh.js";
import { onAction } from "../lib/forms.js";
import { rest } from "../lib/rest.js";

onAction("[data-action=scrub]", () => rest("POST", "scrubs/").then(() => location.reload()));
