// Every queue, with live counts.

import { h, show } from "../lib/dom.js";
import { onAction } from "../lib/forms.js";
import { empty } from "../lib/parts.js";
import { poll } from "../lib/polling.js";
import { rest } from "../lib/rest.js";
import { dataTable, numberColumn } from "../lib/table.js";
import { count } from "../lib/words.js";
import { queueLink, REFRESH_S, trouble } from "./parts.js";
import { create } from "./settings.js";

const PAGE_SIZE = 25;
const query = new URLSearchParams(location.search);
const prefix = query.get("prefix") ?? "";
const page = Number(query.get("page")) || 1;

function deadLetters({ dead_letters: policy, dead_letter_queue_missing: isMissing, sources }) {
  if (policy) return ["To ", isMissing ? policy.queue : queueLink(policy.queue)];
  if (sources.length === 0) return h("span", { class: "muted" }, "None");
  return ["From ", sources.length === 1 ? queueLink(sources[0]) : count(sources.length, "queue")];
}

const COLUMNS = [
  { title: "Name", cell: (queue) => [queueLink(queue.name), trouble(queue) && h("p", { class: "field-error" }, trouble(queue))] },
  numberColumn("Waiting", ({ counts }) => counts?.waiting),
  numberColumn("In flight", ({ counts }) => counts?.in_flight),
  numberColumn("Delayed", ({ counts }) => counts?.delayed),
  numberColumn("Dead", ({ dead }) => dead),
  { title: "Dead letters", cell: deadLetters },
];

const nothing = () => (prefix
  ? empty("queue", "No queue matches", h("a", { href: "/queues/" }, "Show all"))
  : empty("queue", "No queues yet", ["Create one here, or with ", h("code", {}, "aws sqs create-queue"), "."]));

const pageLink = (label, number) => h("a", { class: "button small", href: `?${new URLSearchParams({ prefix, page: number })}` }, label);

function render({ results, count: total, previous, next }) {
  show("queues", results.length > 0 ? dataTable(COLUMNS, results, { key: ({ name }) => name }) : nothing());
  show("pager", h("span", { class: "muted" }, count(total, "queue")),
    previous && pageLink("Previous", page - 1), next && pageLink("Next", page + 1));
}

function report(error) {
  // Deletes can take the last page away.
  if (error?.status === 404 && page !== 1) location.replace(`?${new URLSearchParams({ prefix })}`);
  else show("problem", error?.message);
}

poll(() => rest("GET", `queues/?${new URLSearchParams({ prefix, page, page_size: PAGE_SIZE })}`), render, 1000 * REFRESH_S, report);
onAction("#create", create);
