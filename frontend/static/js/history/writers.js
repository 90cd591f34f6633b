// Who made a write, in words.

import { h } from "../lib/dom.js";

const JOBS = { import: "Import", bulk: "Bulk edit", undo: "Undo" };
const OTHERS = { expiry: "Time to live", deploy: "Deploy of a design" };
const ACTIONS = { "item.partiql": "PartiQL", "item.transact": "Transaction" };
// The log takes a moment to store a request.
const UNLOGGED_MS = 10_000;

export function writerName({ kind, application, user, job }) {
  if (kind === "request") return application ?? "Unnamed application";
  if (job) return `${JOBS[kind] ?? kind} ${job}`;
  return OTHERS[kind] ?? user ?? "Unknown";
}

/** What the name leaves out, as text. */
export const writerNotes = ({ kind, user, from_region: region }) => [
  kind === "console" ? "in the console" : kind === "rest" ? "over REST" : user && `by ${user}`,
  region && `from ${region}`,
].filter(Boolean).join(", ");

export const operationName = ({ operation }) => ACTIONS[operation] ?? operation?.replace(/^item\./, "");

export const patternUrl = ({ pattern }) => `/traffic/patterns/${pattern}/`;

/** A job of another Region has its page there. */
export function jobUrl({ kind, job, from_region: region }) {
  if (!job) return undefined;
  const search = region ? `?region=${region}` : "";
  return kind === "import" ? `/transfers/${search}` : `/bulk-edits/${job}/${search}`;
}

const linked = (href, words) => (href ? h("a", { href }, words) : words);

export const writerInShort = (writer) => [h("strong", {}, linked(jobUrl(writer), writerName(writer))), " ", h("span", { class: "muted" }, writerNotes(writer))];

export function writerInFull(writer, at) {
  const { request, access_key: key } = writer;
  const isLogged = writer.is_logged || Date.now() - Date.parse(at) < UNLOGGED_MS;
  const id = h("span", { class: "mono", title: !isLogged && "The request log does not have it." }, request);
  const parts = [
    writerInShort(writer),
    writer.operation && h("span", { title: writer.pattern_text }, linked(writer.pattern_text !== null && patternUrl(writer), operationName(writer))),
    key && h("span", { class: "muted" }, "key ", h("span", { class: "mono" }, key)),
    request && h("span", { class: "muted" }, "request ", linked(isLogged && `/requests/${request}/`, id)),
  ];
  return h("p", { class: "writer" }, parts.filter(Boolean).map((part) => h("span", {}, part)));
}
