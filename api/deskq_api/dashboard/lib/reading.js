// Keeps the API's reading of a spreadsheet in step with a form's choices.

import { PATIENT, post } from "./api.js";
import { redraw } from "./live.js";

const TYPING_PAUSE_MS = 400;

// The reader words its advice for the command line.
const CONTROLS = [
  [
    /`--skip \w+` leaves such rows out, and `--keep \w+` takes them/,
    "Say what is to become of them",
  ],
  [/ That types what is shown, and/, " Taking them types what is shown, and"],
  [/(give |use |needs )--group-by/, "$1“One job for”"],
  [/`--stored-values`/, "“Type numbers unrounded”"],
  [/such as --encoding cp1252.*/, "under “Encoding”."],
  [/with --encoding/, "under “Encoding”"],
  [/with --sheet/, "under “Sheet”"],
  [/--date-order dmy or mdy/, "“Dates”"],
  [/--decimal-mark \. or ,/, "“Decimals”"],
  [/is empty, and the template needs it\./, "is empty. Fill it in, or tick that it may be."],
];

export const inFormsWords = (text) =>
  CONTROLS.reduce((words, [from, to]) => words.replace(from, to), text);

export async function read(question) {
  const answer = await post("/v1/sheets", question, PATIENT);
  const [errors, warnings] = [answer.errors, answer.warnings].map((all) => all.map(inFormsWords));
  return { ...answer, errors, warnings };
}

/** Gives a function from a question to `{ answer, isCurrent }`, which asks when typing pauses. */
export function reader(answerTo = read) {
  let wanted, answered, answer, timer;

  async function ask(question) {
    const reply = await answerTo(JSON.parse(question)).catch((failure) => ({ failure }));
    if (question !== wanted) return;
    [answered, answer] = [question, reply.failure ? refusal(reply.failure) : reply];
    if (reply.failure?.isUncertain) wanted = null;
    redraw();
  }

  return (question) => {
    if (!question) {
      wanted = answered = answer = null;
      return {};
    }
    if (JSON.stringify(question) !== wanted) {
      wanted = JSON.stringify(question);
      clearTimeout(timer);
      timer = setTimeout(ask, TYPING_PAUSE_MS, wanted);
    }
    return { answer, isCurrent: answered === wanted };
  };
}

const refusal = ({ message }) => ({ columns: {}, errors: [message], warnings: [], tasks: [] });
