// Signing in and out. The key is sent once and kept nowhere.

import { get, path, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redraw, refresh } from "../lib/live.js";
import { notice } from "./parts.js";

export const session = { isSignedIn: null, problem: null, key: null };

/** Whether the role of our key allows what needs `role`. */
export const may = (role) => [role, "admin"].includes(session.key?.role);

async function signIn(secret, ifRefused) {
  try {
    await request("POST", "/session", { headers: { Authorization: `Bearer ${secret}` } });
    Object.assign(session, { isSignedIn: true, problem: null });
  } catch (error) {
    session.problem = error.status === 401 || /[^ -~]/.test(secret) ? ifRefused : error.message;
  }
}

let ticket;

/** Takes a link's ticket out of the address, and leaves the page that the link leads to. */
export function noteLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!location.hash.startsWith("#link=")) return;
  ticket = link.get("link");
  history.replaceState(null, "", link.has("job") ? path`#/jobs/${link.get("job")}` : "#/");
}

/** Uses a link's ticket, if there is one, and finds out who is signed in. Another tab may have
 * changed that. */
export async function establishSession() {
  if (ticket) await signIn(ticket, "That link has been used, or has expired.");
  ticket = null;
  session.isSignedIn ??= (await get("/session")).signed_in;
  if (!session.isSignedIn) return endSession();
  const key = await get("/session/key");
  const holder = `${key.name} ${key.created_at}`;
  if (sessionStorage.getItem("holder") !== holder) await forget();
  sessionStorage.setItem("holder", holder);
  session.key = key;
}

export async function signOut() {
  await request("DELETE", "/session");
  await endSession();
}

export async function endSession() {
  session.isSignedIn = false;
  await forget();
}

/** Nothing of one key's stays for the next: no draft, and nothing in the page's memory. */
async function forget() {
  sessionStorage.clear();
  if (session.key) await new Promise(() => location.reload());
}

export function signInForm() {
  async function onsubmit(event) {
    event.preventDefault();
    await signIn(event.target.elements.key.value.trim(), "That is not the API key.");
    (session.isSignedIn ? refresh : redraw)();
  }
  const password = { type: "password", required: true, autocomplete: "current-password" };
  return h(
    "form.card.form.sign-in",
    { onsubmit },
    h("h1.brand", h("img", { src: "/dashboard/icon.svg", alt: "" }), "deskq"),
    session.problem && notice("failed", "Not signed in.", session.problem),
    h("input", { hidden: true, autocomplete: "username", defaultValue: "deskq" }), // for password managers
    h("label.field", h("b", "API key"), h("input", { name: "key", autofocus: true, ...password })),
    h("button.primary", "Sign in"),
    h("p.small.muted", "Or run ", h("code", "deskq dashboard"), " for a link that signs you in."),
  );
}
