// How a page asks for a new drawing or new data, and how it changes something.

export const events = new EventTarget();
export const redraw = () => events.dispatchEvent(new Event("redraw"));
export const refresh = () => events.dispatchEvent(new Event("refresh"));
export const report = (detail) => events.dispatchEvent(new CustomEvent("refusal", { detail }));

/** A handler that does `work` with its control disabled, and reports a refusal. */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    // The second half of a double click may land on whatever the first has brought up.
    if (control.ariaBusy || event.detail > 1) return;
    control.ariaBusy = "true";
    try {
      await work(event);
      report(null);
    } catch (error) {
      report(error);
    } finally {
      control.ariaBusy = null;
      refresh();
    }
  };
}
