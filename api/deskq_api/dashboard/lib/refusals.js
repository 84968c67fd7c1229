// The API's refusals of a field, in words for whoever filled the form in.

import { capitalised } from "./format.js";

const PLAIN_WORDS = [
  [/^String should match pattern '\^\[A-Za-z0-9\].*/, "Use letters, digits, dots and dashes only"],
  [/^String should match pattern.*/, "It is not written as it must be"],
  [/^String should have at least 1 .*|^Field required|^must not be blank/, "Fill it in"],
  [/^Input should be a valid integer.*/, "It should be a whole number"],
  [/^Input should be a valid number.*/, "It should be a number"],
  [/^Input should be greater than or equal to/, "It should be at least"],
  [/^Input should be less than or equal to/, "It should be at most"],
  [/^(List|Dictionary) should have at most (\S+) .*/, "There can be at most $2"],
  [/^must be an http\(s\) URL.*/, "Give a whole address, which begins with https://"],
  [/^(String|Input) should/, "It should"],
  [/^(must|is|names|holds|needs|stands) /, "It $1 "],
];

function plainly(text) {
  const plain = PLAIN_WORDS.reduce((words, [from, to]) => words.replace(from, to), text);
  return capitalised(plain).replace(/\.?$/, ".");
}

/** Each part of a message as `[field, words]`. The field is null where it names none. */
export const partsOf = (message) =>
  message.split(/; (?=[\w.]+: )/).map((part) => {
    const [, field, text] = part.match(/^(?:defaults\.|job[.:] ?)?(\w+)[^\s:]*: (.*)/s) ?? [];
    return [field ?? null, plainly(text ?? part)];
  });

export const inPlainWords = (message) =>
  partsOf(message)
    .map(([field, words]) =>
      field ? `${capitalised(field.replaceAll("_", " "))}: ${words}` : words,
    )
    .join(" ");

/** Refuses as the API would, so that the words stand beside their field. */
export const refusalOf = (field, words) =>
  Object.assign(new Error(`${field}: ${words}`), { status: 422 });
