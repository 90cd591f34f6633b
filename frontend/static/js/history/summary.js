// Who wrote between two moments. Each writer and each pattern is a link that filters the changes.

import { h } from "../lib/dom.js";
import { showTime } from "../lib/moments.js";
import { dataTable } from "../lib/table.js";
import { exact } from "../lib/words.js";
import { operationName, patternUrl, writerName, writerNotes } from "./writers.js";

const NAMING = ["kind", "application", "pattern", "operation", "user", "job", "from_region"];

/** Adds a page's figures to `shares`, a Map. */
export function addUp(shares, results) {
  for (const share of results) {
    const id = JSON.stringify(NAMING.map((name) => share.writer[name]));
    const known = shares.get(id);
    shares.set(id, !known ? { id, ...share } : {
      ...known,
      writes: known.writes + share.writes,
      items: known.items + share.items,
      first_at: [known.first_at, share.first_at].sort()[0],
      at: [known.at, share.at].sort()[1],
    });
  }
}

function byWriter({ kind, application, user, job }) {
  if (kind === "request") return application ? { application } : { kind, application: "" };
  if (job) return { kind, job };
  return kind === "console" || kind === "rest" ? { user } : { kind: kind ?? "" };
}

const byPattern = (writer) => ({ ...byWriter(writer), ...(writer.pattern ? { pattern: writer.pattern } : { operation: writer.operation }) });

export const filtersIn = (search) => Object.fromEntries([...search].filter(([name]) => NAMING.includes(name)));

/** `urlOf(filters)` gives the address of the changes that these match. */
export function summaryTable(shares, filters, urlOf) {
  const link = (by, ...words) => h("a", { href: urlOf(by), "data-filter": true }, words);
  const isChosen = ({ writer }) => Object.keys(filters).length > 0 && Object.entries(filters).every(([name, value]) => (writer[name] ?? "") === value);
  const columns = [
    { title: "Writer", cell: ({ writer }) => [link(byWriter(writer), writerName(writer)), " ", h("small", { class: "muted" }, writerNotes(writer))] },
    {
      title: "Pattern",
      cell: ({ writer }) => writer.operation && [
        link(byPattern(writer), operationName(writer)), " ",
        writer.pattern_text && h("a", { class: "mono small muted", href: patternUrl(writer), title: "Open this pattern in Traffic" }, writer.pattern_text),
      ],
    },
    { title: "Items", class: "number", cell: ({ items }) => exact(items) },
    { title: "Writes", class: "number", cell: ({ writes }) => exact(writes) },
    { title: "First", cell: (share) => showTime(share.first_at) },
    { title: "Last", cell: (share) => showTime(share.at) },
  ];
  const ranked = shares.toSorted((left, right) => right.items - left.items || right.writes - left.writes);
  const table = dataTable(columns, ranked);
  for (const [place, share] of ranked.entries()) table.tBodies[0].rows[place].classList.toggle("chosen", isChosen(share));
  return table;
}
