// The title screen: the ways to log in, and the characters that this browser remembers.
import type { Credentials } from "@gatehold/client";
import { button, part, show } from "./hud/dom.js";

const TOKEN_PREFIX = "gatehold.token.v1.";

export function remember(name: string, token: string): void {
  localStorage.setItem(TOKEN_PREFIX + name, token);
}

export function forget(token: string): void {
  for (const key of Object.keys(localStorage)) if (localStorage.getItem(key) === token) localStorage.removeItem(key);
}

/** ?map=NAME&table=NUMBER */
function wishes(): Credentials {
  const query = new URLSearchParams(location.search);
  const table = query.get("table") ?? "0";
  if (!/^\d{1,9}$/.test(table)) throw new Error("The table in the address must be a number of at most 9 digits.");
  return { map: query.get("map") ?? "", tableId: Number(table) };
}

export function tell(news: string, waiting: boolean): void {
  show(part("p", "news"), news);
  part("fieldset", "ways").disabled = waiting;
}

export function showTitle(news: string, play: (login: Credentials) => void): void {
  const start = (login: Credentials) => {
    try {
      play({ ...login, ...wishes() });
    } catch (error) {
      tell((error as Error).message, false);
    }
  };
  const guests = Object.entries<string>(localStorage)
    .filter(([key]) => key.startsWith(TOKEN_PREFIX))
    .map(([key, token]) => ({ name: key.slice(TOKEN_PREFIX.length), token }));
  const buttons = guests.map(({ name, token }) => button("", () => start({ token }), `Continue as ${name}`));
  show(part("div", "saved"), buttons);
  const keep = part("select", "keep");
  keep.replaceChildren(...guests.map(({ name, token }) => new Option(`Register with ${name}'s progress`, token)));
  if (guests.length) keep.add(new Option("Register with a new character", ""));
  part("button", "guest").onclick = () => start({ guest: true });
  part("form", "account").onsubmit = (event) => {
    const [name, password] = [part("input", "name"), part("input", "password")];
    event.preventDefault();
    const registering = keep.value ? { upgrade: true, token: keep.value } : { create: true };
    start({ account: name.value, password: password.value, ...(event.submitter?.id === "register" && registering) });
    password.value = "";
  };
  tell(news, false);
  document.body.className = "";
}
