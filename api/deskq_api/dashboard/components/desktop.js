// A running job's desktop, live, and the mouse and keyboard of whoever has taken it over.

import { path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { action, redraw, report } from "../lib/live.js";
import { messageField, withMessage } from "./decisions.js";
import { lesson } from "./lesson.js";
import { actionButton, submitButton } from "./parts.js";

const RECONNECT_MS = 1000;
const MOVE_MS = 25;
const NOTCH_PIXELS = 100;
const PASTED_CHARACTERS = 10_000;
const BUTTONS = ["left", "middle", "right"];
const NOT_BY_THEMSELVES = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified)$/;
const HOW_TO_USE = "Click in it, type and paste. What you type is not stored.";
const ONLY_THEY = "Only they can hand it back, for as long as they are there.";
const HOW_TO_TAKE = "Press Take over to use it. The agent waits until it is handed back.";

export function liveDesktop(id, onHandedBack) {
  let socket, control, problem, takenAtStep;
  let [connectedAt, movedAt, scrolled] = [0, 0, 0];
  let hasPicture = false;
  const element = (selector) => document.querySelector(`.desktop ${selector}`);

  /** The worker sends nothing while no socket is open. */
  function watch(isWanted) {
    if (!isWanted && !control) return socket?.close();
    if (socket || Date.now() - connectedAt < RECONNECT_MS) return;
    connectedAt = Date.now();
    socket = new WebSocket(location.origin.replace("http", "ws") + path`/v1/jobs/${id}/live`);
    socket.onopen = () => send({});
    socket.onmessage = ({ data }) => show(data);
    socket.onclose = ({ reason }) => {
      [socket, control, hasPicture, problem] = [null, null, false, reason];
      redraw();
    };
  }

  let newest, picture, isDrawing;

  /** Also after each drawing of the page: a canvas may be new, and a still screen sends nothing. */
  function paint() {
    const canvas = element("canvas");
    if (!canvas || !picture || canvas.painted === picture) return;
    Object.assign(canvas, { width: picture.width, height: picture.height, painted: picture });
    canvas.getContext("2d").drawImage(picture, 0, 0);
  }

  async function show(frame) {
    newest = frame;
    if (isDrawing) return;
    isDrawing = true;
    for (let shown; shown !== newest;) {
      picture = await createImageBitmap((shown = newest));
      paint();
    }
    isDrawing = false;
    if (hasPicture) return;
    hasPicture = true;
    redraw();
  }

  function send(input) {
    if (control && socket?.readyState === WebSocket.OPEN)
      socket.send(JSON.stringify({ control, ...input }));
  }

  function at({ clientX, clientY }) {
    const { left, top, width, height } = element("canvas").getBoundingClientRect();
    const within = (share) => Math.min(Math.max(share, 0), 1);
    return { x: within((clientX - left) / width), y: within((clientY - top) / height) };
  }

  const held = (event) =>
    [
      (event.ctrlKey || event.metaKey) && "cmd",
      event.altKey && "alt",
      event.shiftKey && "shift",
    ].filter(Boolean);

  const pointer = {
    // Mouse events, unlike pointer events, come for a second button too.
    onpointerdown: (event) => event.target.setPointerCapture(event.pointerId),
    onmousedown(event) {
      event.preventDefault();
      element("textarea").focus({ preventScroll: true });
      send({ ...at(event), keys: held(event), down: BUTTONS[event.button] });
    },
    onmouseup: (event) => send({ ...at(event), up: BUTTONS[event.button] }),
    onmousemove(event) {
      if (event.timeStamp - movedAt < MOVE_MS) return;
      movedAt = event.timeStamp;
      send(at(event));
    },
    onwheel(event) {
      event.preventDefault();
      const isAcross = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      scrolled += (isAcross ? event.deltaX : event.deltaY) / (event.deltaMode ? 3 : NOTCH_PIXELS);
      const notches = Math.min(Math.max(Math.trunc(scrolled), -20), 20);
      scrolled %= 1;
      if (notches) send({ ...at(event), [isAcross ? "scroll_right" : "scroll_down"]: notches });
    },
    oncontextmenu: (event) => event.preventDefault(),
  };

  // Characters are taken as the person's own layout has made them, and pastes come the same way.
  function sendTyped({ target, isComposing }) {
    if (isComposing || !target.value) return;
    if (target.value.length <= PASTED_CHARACTERS) send({ text: target.value });
    else report({ message: `At most ${PASTED_CHARACTERS} characters can be pasted.` });
    target.value = "";
  }
  const keyboard = {
    "aria-label": "The desktop's keyboard. Shift+Escape leaves it.",
    autocapitalize: "off",
    spellcheck: false,
    oncompositionend: sendTyped,
    oninput: sendTyped,
    onkeydown(event) {
      const { key, target } = event;
      if (key === "Escape" && event.shiftKey) return target.blur();
      const isAltGr = event.getModifierState("AltGraph") || (event.altKey && /[^ -~]/.test(key));
      const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !isAltGr;
      const isPaste = isShortcut && event.code === "KeyV";
      const isCharacter = [...key].length === 1 && !isShortcut;
      if (isPaste || isCharacter || event.isComposing || NOT_BY_THEMSELVES.test(key)) return;
      event.preventDefault();
      const isOtherScript = /[^ -~]/.test(key) && event.code.startsWith("Key");
      send({ keys: [...held(event), isOtherScript ? event.code : key] });
    },
  };

  async function takeOver() {
    const job = await post(path`/v1/jobs/${id}/takeover`);
    [control, takenAtStep] = [job.control, job.step_count + !job.pending];
    watch(true);
    send({});
  }

  // Whoever has no control says so, or they could hand back what another has just taken.
  const handBack = action(async () => {
    const tell = (message) =>
      post(path`/v1/jobs/${id}/handback`, { message, control: control ?? "" });
    await withMessage(id, tell);
    control = null;
    onHandedBack();
  });

  function type(input) {
    send(input);
    element("textarea").focus({ preventScroll: true });
  }

  return {
    watch,
    leave: () => socket?.close(),
    screen(job) {
      queueMicrotask(paint);
      const isMine = control && job.pending; // until then the agent finishes, and input is dropped
      return h(
        ".screen.desktop",
        { class: isMine && "is-mine" },
        h("canvas", { role: "img", "aria-label": "The desktop, live", ...(control && pointer) }),
        !hasPicture && h("p.muted", problem || "Connecting"),
        control && h("textarea", keyboard),
      );
    },
    takeOverButton(job, hasDesktop) {
      // Someone else may have handed it back.
      if (!job.taken_over && job.step_count >= takenAtStep) control = null;
      const disabled = !hasDesktop || Boolean(control || job.controlled_by);
      return actionButton("Take over", takeOver, null, { disabled });
    },
    form(job) {
      if (job.controlled_by && !control)
        return h(".decision", h("h2", `${job.controlled_by} has the desktop`), h("p", ONLY_THEY));
      return h(
        "form.decision",
        { onsubmit: handBack },
        h("h2", control ? "You have the desktop" : "The desktop is left to a person"),
        job.taught ? lesson(job, control && type) : h("p", control ? HOW_TO_USE : HOW_TO_TAKE),
        h(".row.wrap", messageField(id), submitButton("Hand back")),
      );
    },
  };
}
