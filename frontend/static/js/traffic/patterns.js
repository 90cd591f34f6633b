// The Traffic page: patterns ranked by what they cost.

import { show } from "../lib/dom.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { dataTable, numberColumn, scroller } from "../lib/table.js";
import { usd } from "../lib/words.js";
import { withFilters } from "./filters.js";
import { followInsights } from "./insights.js";
import { patternView } from "./pattern_view.js";

const COLUMNS = [
  { title: "Pattern", cell: (pattern) => patternView(pattern) },
  { title: "A month", class: "number", cell: (pattern) => usd(pattern.usd_a_month) },
  numberColumn("Calls", (pattern) => pattern.calls),
];

poll(() => rest("GET", `patterns/${withFilters()}`), ({ results }) => show("patterns", scroller(dataTable(COLUMNS, results), "Patterns")), 2000);
followInsights();
