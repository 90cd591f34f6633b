// Every queue, with live counts.

import { numberColumn, show } from "../cluster/parts.js";
import { h, icon } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { queueLink, table, trouble, watch } from "./parts.js";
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

const empty = () => h("div", { class: "empty" }, icon("queue"), prefix
  ? [h("h2", {}, "No queue matches"), h("a", { href: "/queues/" }, "Show all")]
  : [h("h2", {}, "No queues yet"), h("p", {}, "Create one here, or with ", h("code", {}, "aws sqs create-queue"), ".")]);

const pageLink = (label, number) => h("a", { class: "button small", href: `?${new URLSearchParams({ prefix, page: number })}` }, label);

function render({ results, count: total, previous, next }) {
  show("problem");
  show("queues", results.length > 0 ? table(COLUMNS, results, ({ name }) => name) : empty());
  show("pager", h("span", { class: "muted" }, count(total, "queue")),
    previous && pageLink("Previous", page - 1), next && pageLink("Next", page + 1));
}

function fail(error) {
  // Deletes can take the last page away.
  if (error.status === 404 && page !== 1) location.replace(`?${new URLSearchParams({ prefix })}`);
  else show("problem", error.message);
}

watch(`queues/?${new URLSearchParams({ prefix, page, page_size: PAGE_SIZE })}`, render, fail);
document.getElementById("create").addEventListener("click", create);
