// What a template names.

const COLUMN = /\{\{\s*(?!\s|secret\.|totp\.|[#/]\s*lines\b)([^{}]*[^{}\s])\s*\}\}/g;
const SECRET = /\{\{\s*(?:secret|totp)\.([^{}]*[^{}\s])\s*\}\}/g;

const names = (pattern, texts) => [
  ...new Set([...texts.join("\n").matchAll(pattern)].map(([, name]) => name)),
];

export const columnsIn = (...texts) => names(COLUMN, texts);
export const secretsIn = (...texts) => names(SECRET, texts);

/** The same for "First name" and "first_name", as it is for the API. */
export const columnKey = (name) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]+/g, "");

/** A list as people type one. A {{column}} may have spaces in its name. */
export const wordsIn = (text) =>
  (text.match(/(?:\{\{[^{}]*\}\}|\S)+/g) ?? [])
    .map((word) => word.replace(/,$/, ""))
    .filter(Boolean);

/** A row's own values, apart from its lines. */
export function headAndLines(row) {
  const { lines, ...head } = row;
  return Array.isArray(lines) ? [head, lines] : [row, []];
}

/** The columns that a batch's rows have, going by one of its jobs. */
export function columnsOf(job) {
  const [head, lines] = headAndLines(job?.row ?? {});
  const fields = Object.entries(job?.output_schema?.properties ?? {});
  const itemsColumns = ({ items }) => Object.keys(items?.properties ?? { item: null });
  const lists = fields.filter(([, field]) => [field.type].flat().includes("array"));
  return {
    head: Object.keys(head),
    outputs: fields.map(([name]) => `output.${name}`),
    ofLists: new Map(lists.map(([name, field]) => [name, itemsColumns(field)])),
    ofLines: lines.flatMap(Object.keys),
  };
}
