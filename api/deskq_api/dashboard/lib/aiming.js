// A click lands on what the user saw. A button that changes something takes no click for a moment
// after it has appeared or moved, since that click was meant for what was there before.

const SETTLING_MS = 700;
const GUARDED = "button[data-acts]";
const seen = new WeakMap();

function holdBack(button) {
  const state = seen.get(button);
  button.ariaDisabled = "true";
  clearTimeout(state.timer);
  state.timer = setTimeout(() => (button.ariaDisabled = null), SETTLING_MS);
}

/** After each drawing, before any click can come. The user's own scrolling moves nothing. */
export function guardButtons() {
  for (const button of document.querySelectorAll(GUARDED)) {
    const { left, top, width, height } = button.getBoundingClientRect();
    const [x, y] = [left + scrollX + width / 2, top + scrollY + height / 2];
    const [was, isOff] = [seen.get(button), button.matches(":disabled")];
    if (was && Math.hypot(x - was.x, y - was.y) < height / 3 && was.isOff === isOff) continue;
    seen.set(button, { ...was, x, y, isOff });
    holdBack(button);
  }
}

/** Scrolls on the user's behalf, which moves every button under their pointer. */
export function bringIntoView(element) {
  element.scrollIntoView({ block: "start" });
  element.focus({ preventScroll: true });
  for (const button of document.querySelectorAll(GUARDED)) holdBack(button);
}

// Enter in a field clicks its form's button too, and is meant for the field that has the focus.
addEventListener(
  "click",
  (event) => {
    const isFromField = event.detail === 0 && document.activeElement.matches("form input");
    if (isFromField || !event.target.closest(`${GUARDED}[aria-disabled]`)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
