// The fields for a file that the API reads as a table.

import { upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { reader } from "../lib/reading.js";

const ENCODINGS = {
  "utf-8": "UTF-8",
  cp1252: "Excel on Windows",
  cp1250: "Excel on Windows, Central Europe",
  cp1251: "Excel on Windows, Cyrillic",
  "utf-16": "UTF-16",
};
const ENDINGS = ".xlsx,.xlsm,.xls,.ods,.csv,.tsv,.txt,.json,.jsonl";

export const NO_SOURCE = { file: null, name: "", sheet: "", encoding: "utf-8" };

/** What was said of one file does not hold for the next, so `resets` gives whatever else is to go. */
export function sourceFields(form, label, resets) {
  const headerOf = reader();

  async function take([file]) {
    form.set({ ...NO_SOURCE, ...resets() }); // or a failed upload would leave the last file in use
    form.set({ file: await upload(file), name: file.name });
  }

  function request() {
    const { file, name, encoding, sheet } = form.values;
    return file && { file, name, encoding, sheet: sheet || null };
  }

  /** The reading of its headings alone. */
  const header = () => headerOf(request() && { ...request(), sheet: null });

  function bySheet() {
    const { answer, isCurrent } = header();
    return (isCurrent && answer.columns) || {};
  }

  const columns = () => [
    ...new Set(bySheet()[form.values.sheet] ?? Object.values(bySheet()).flat()),
  ];

  function view() {
    const { file, name } = form.values;
    const sheets = Object.keys(bySheet()).map((sheet) => [sheet, sheet]);
    const help = file ? `${name} is chosen` : "A workbook or CSV. Choose it, or drop it here";
    return h(
      ".fields",
      form.files("file", label, take, { accept: ENDINGS, help }),
      sheets.length > 1 && form.choice("sheet", "Sheet", [["", "The one that fits"], ...sheets]),
      file && !/\.(xls[xm]?|ods)$/i.test(name) && form.choice("encoding", "Encoding", ENCODINGS),
    );
  }

  return { request, header, columns, view };
}
