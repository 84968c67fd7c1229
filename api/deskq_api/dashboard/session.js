// Signing in and out. The key is sent once and kept nowhere.

import { get, request } from "./api.js";
import { h } from "./dom.js";
import { redraw, refresh } from "./live.js";
import { notice } from "./parts.js";

export const session = { isSignedIn: null, problem: null };

async function signIn(secret, ifRefused) {
  try {
    await request("POST", "/session", { headers: { Authorization: `Bearer ${secret}` } });
    Object.assign(session, { isSignedIn: true, problem: null });
  } catch (error) {
    session.problem = error.status === 401 || /[^ -~]/.test(secret) ? ifRefused : error.message;
  }
}

/** Uses a link's ticket, if the address holds one, and finds out whether we are signed in. */
export async function establishSession() {
  const ticket = location.hash.match(/^#link=(.*)/)?.[1];
  if (ticket) {
    history.replaceState(null, "", "#/");
    await signIn(ticket, "That link has been used, or has expired.");
  }
  session.isSignedIn ??= (await get("/session")).signed_in;
}

export async function signOut() {
  await request("DELETE", "/session");
  session.isSignedIn = false;
  location.reload(); // so that nothing stays in the page's memory
}

export function signInForm() {
  async function onsubmit(event) {
    event.preventDefault();
    await signIn(event.target.elements.key.value.trim(), "That is not the API key.");
    (session.isSignedIn ? refresh : redraw)();
  }
  const key = {
    name: "key",
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
  };
  return h(
    "form.card.form.sign-in",
    { onsubmit },
    h("h1.brand", h("img", { src: "/dashboard/icon.svg", alt: "" }), "deskq"),
    session.problem && notice("failed", "Not signed in.", session.problem),
    h("input", { hidden: true, autocomplete: "username", value: "deskq" }), // for password managers
    h("label.field", h("span", "API key"), h("input", key)),
    h("button.primary", "Sign in"),
    h("p.small.muted", "Or run ", h("code", "deskq dashboard"), " for a link that signs you in."),
  );
}
