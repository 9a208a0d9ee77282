// The bag: what the character owns, and what can be done with the chosen item.
import type { Item } from "@gatehold/client";
import { bytes, goods, type Game } from "../game.js";
import { button, h, icon, panel, titled, type Child } from "./dom.js";

export const picture = (game: Game, { what, count }: Pick<Item, "what" | "count">): Child => [
  icon(game.item(what)?.sprite || what),
  count > 1 && h("small", String(count)),
];

export const amount = (game: Game, what: string, count: bigint) =>
  h("span.amount", icon(game.item(what)?.sprite || what), `${count} ${game.titleOf(what)}`);

export const slot = (game: Game, item: Item, action?: () => unknown, classes = "") =>
  titled(`${game.titleOf(item.what)} ×${item.count}`, button(`.slot${classes}`, action, picture(game, item)));

export const purse = (game: Game) =>
  h(".row.purse", game.character?.currencies.map(({ what, count }) => amount(game, what, count)));

function details(game: Game, item: Item): Child {
  const info = game.item(item.what);
  const [what, id] = [bytes(item.what), bytes(item.id)];
  const out = item.what === game.character?.pet || item.what === game.character?.mount;
  const summon = () => game.ask("Summon", { what, dismiss: out });
  const equip = () => game.ask("Equip", { id, off: item.equipped });
  return h(
    ".card",
    h("h3", game.titleOf(item.what)),
    info?.text && h("p", info.text),
    info?.stats.map(({ name, value }) => h("p.good", `${value > 0 ? "+" : ""}${value} ${name}`)),
    h(
      ".row",
      info?.usable && button(".gold", () => game.ask("Use", { what, id }), "Use"),
      info?.slot && button(".gold", equip, item.equipped ? "Take off" : "Equip"),
      info?.mount && button(".gold", summon, out ? "Dismount" : "Ride"),
      info?.pet && button(".gold", summon, out ? "Send away" : "Call"),
      !item.bound && button("", () => game.ask("Drop", { goods: goods(item, 1n) }), "Drop one"),
    ),
  );
}

export class Bag {
  #chosen?: Item;

  render(game: Game, close: () => void): Child {
    const items = game.character?.items ?? [];
    const chosen = items.find(({ what, id }) => what === this.#chosen?.what && id === this.#chosen.id);
    const free = Math.max(0, (game.catalogue?.slots ?? 0) - (game.character?.slotsUsed ?? 0));
    const classesOf = (item: Item) => (item === chosen ? ".chosen" : "") + (item.equipped ? ".worn" : "");
    return panel(
      "Bag",
      close,
      h(
        ".grid",
        items.map((item) => slot(game, item, () => (this.#chosen = item), classesOf(item))),
        Array.from({ length: Math.min(free, 60) }, () => h(".slot")),
      ),
      purse(game),
      chosen ? details(game, chosen) : h("p.hint", game.stats.map(({ name, value }) => `${name} ${value}`).join(" · ")),
    );
  }
}
