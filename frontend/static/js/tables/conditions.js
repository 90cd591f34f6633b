// The filter builder's part of an expression. The expression is all the state there is: conditions that the builder
// wrote are read back from its end, and whatever comes before them is `typed`, and is kept as it is.

/** Each writes a condition on a name and a value. */
export const COMPARISONS = new Map([
  ["equals", (name, value) => `${name} = ${value}`],
  ["does not equal", (name, value) => `${name} <> ${value}`],
  ["is less than", (name, value) => `${name} < ${value}`],
  ["is at most", (name, value) => `${name} <= ${value}`],
  ["is more than", (name, value) => `${name} > ${value}`],
  ["is at least", (name, value) => `${name} >= ${value}`],
  ["is between", (name, value) => `${name} BETWEEN ${value} AND ${value}b`],
  ["begins with", (name, value) => `begins_with(${name}, ${value})`],
  // Before "contains", whose text is part of its own.
  ["does not contain", (name, value) => `NOT contains(${name}, ${value})`],
  ["contains", (name, value) => `contains(${name}, ${value})`],
  ["exists", (name) => `attribute_exists(${name})`],
  ["does not exist", (name) => `attribute_not_exists(${name})`],
]);

const everyPlaceholder = (expression) => expression.match(/[#:]\w+/g) ?? [];

export const placeholdersIn = (expression) => [...new Set(everyPlaceholder(expression))];

export const conditionText = ({ number, comparison }) => COMPARISONS.get(comparison)(`#f${number}`, `:f${number}`);

function hasOuterOr(expression) {
  const shallower = expression.replace(/\([^()]*\)/g, " ");
  return shallower === expression ? /(?<![#:.\w])OR\b/i.test(expression) : hasOuterOr(shallower);
}

/** DynamoDB refuses parentheses around parentheses, so there are only those that are needed. */
export function writeFilter({ typed, joiner, conditions }) {
  const built = conditions.map(conditionText).join(` ${joiner} `);
  if (!typed.trim() || !built) return built || typed;
  return [typed, built].map((part) => (hasOuterOr(part) ? `(${part})` : part)).join(" AND ");
}

/** A reading counts only if writing it gives the very same expression. */
export function readFilter(expression) {
  const uses = Map.groupBy(everyPlaceholder(expression), (placeholder) => placeholder);
  const found = [...expression.matchAll(/#f(\d+)\b/g)].map(([, number]) =>
    ({ number, comparison: [...COMPARISONS.keys()].find((comparison) => expression.includes(conditionText({ number, comparison }))) }));
  const isOwn = (condition) => condition.comparison && placeholdersIn(conditionText(condition)).every((placeholder) => uses.get(placeholder)?.length === 1);
  for (let start = found.findLastIndex((condition) => !isOwn(condition)) + 1; start < found.length; start++) {
    for (const joiner of ["AND", "OR"]) {
      const conditions = found.slice(start);
      const tailLength = writeFilter({ typed: "x", joiner, conditions }).length - 1;
      const readings = ["", expression.slice(0, -tailLength)].map((typed) => ({ typed, joiner, conditions }));
      const reading = readings.find((each) => writeFilter(each) === expression);
      if (reading) return reading;
    }
  }
  return { typed: expression, joiner: "AND", conditions: [] };
}
