// PartiQL statements that fit this table. Each has a label, its text, and the type of each parameter.

import { indexes, keys, tableName } from "../lib/current_table.js";

const quoted = (name) => `"${name.replaceAll('"', '""')}"`;
const string = (text) => `'${text.replaceAll("'", "''")}'`;
const matching = (attributes) => `WHERE ${attributes.map(({ name }) => `${quoted(name)} = ?`).join(" AND ")}`;
const typesOf = (attributes) => attributes.map(({ type }) => type);

const table = quoted(tableName);
const index = indexes.find((each) => each.is_ready);

export const EXAMPLES = [
  { label: "Scan", text: `SELECT * FROM ${table}`, types: [] },
  { label: "Query", text: `SELECT * FROM ${table}\n${matching(keys.slice(0, 1))}`, types: typesOf(keys.slice(0, 1)) },
  index && { label: "Query an index", text: `SELECT * FROM ${table}.${quoted(index.name)}\n${matching(index.partition)}`, types: typesOf(index.partition) },
  { label: "Insert", text: `INSERT INTO ${table}\nVALUE {${keys.map(({ name }) => `${string(name)}: ?`).join(", ")}, 'note': 'hello'}`, types: typesOf(keys) },
  { label: "Update", text: `UPDATE ${table}\nSET "note" = ?\n${matching(keys)}\nRETURNING ALL NEW *`, types: ["S", ...typesOf(keys)] },
  { label: "Delete", text: `DELETE FROM ${table}\n${matching(keys)}\nRETURNING ALL OLD *`, types: typesOf(keys) },
].filter(Boolean);
