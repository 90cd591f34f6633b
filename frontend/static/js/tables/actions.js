// What the bar above the grid offers. An action is {label, symbol, needs, isOffered(target), run(target)}, of which
// `needs` is a role and `isOffered` may be left out. The grid reads its page again after one that `changes` items,
// and offers none of those while it shows the past.
//
// The target is the search that the grid shows, whatever has been typed into the form since:
//   operation  "Query" or "Scan"
//   request    its request for all pages, so without Limit or a cursor
//   asOf       its moment in ISO 8601, or undefined for the present
//   rows       the items of the page that is shown
//   keys       the table keys of the selected rows, or undefined if there are none

import { BULK_ACTIONS } from "../bulk/dialogs.js";
import { hasHistory, historyUrl } from "../lib/current_table.js";
import { exportResults } from "../transfers/results.js";
import { showCode } from "./code.js";

export const ON_RESULTS = [
  { label: "Export", symbol: "download", needs: "operator", run: exportResults },
  // DynamoDB's clients have no way to ask for the past.
  { label: "Show as code", symbol: "terminal", isOffered: ({ asOf }) => !asOf, run: showCode },
  ...BULK_ACTIONS,
];

export const ON_SELECTION = [...BULK_ACTIONS];

/** Links at the start of each row, as {label, symbol, href(key)}. */
export const ROW_LINKS = hasHistory ? [{ label: "History", symbol: "stale", href: historyUrl }] : [];
