// Other players: who is nearby, the party, and trading.
import { Kind, TradeStage, type Item, type Seen } from "@gatehold/client";
import { bytes, goods, type Game } from "../game.js";
import type { Hero } from "../hero.js";
import { slot } from "./bag.js";
import { button, h, panel, titled, type Child } from "./dom.js";

const LISTED_MAX = 30;
const SETTLE_MS = 1000; // So that nobody can swap an offer just under a click.

export function playerActions(game: Game, { uid, look }: Seen): Child {
  const asked = (done: boolean) => done && game.toast(`You have asked ${look.name}.`, "good");
  return [
    game.character && button("", () => game.ask("TradeInvite", { player: uid }).then(asked), "Trade"),
    button("", () => game.ask("PartyInvite", { name: bytes(look.name) }).then(asked), "Invite"),
  ];
}

/** Does what a click on the canvas does, for those who use the keyboard or a screen reader. */
export function nearby(hero: Hero, close: () => void): Child {
  const verbs: [Kind, string][] = [
    [Kind.PLAYER, ""],
    [Kind.ITEM, "Pick up"],
    [Kind.NPC, "Talk to"],
    [Kind.PORTAL, "Go to"],
    [Kind.MONSTER, "Fight"],
  ];
  const rows = verbs.flatMap(([kind, verb]) =>
    hero
      .nearby(kind)
      .slice(0, LISTED_MAX)
      .sort((a, b) => Number(a.uid - b.uid)) // Rows keep still while people walk.
      .map((seen) =>
        verb
          ? button(".choice", () => hero.choose(seen), `${verb} ${seen.look.name}`)
          : h(".ware", h("b.grow", seen.look.name), playerActions(hero.game, seen)),
      ),
  );
  return panel("Nearby", close, rows.length ? rows : h("p.hint", "Nobody is near."));
}

export function party(game: Game): Child {
  const { party: mine, client } = game;
  if (!mine) return undefined;
  const leads = mine.leader === client.welcome?.dbid;
  const command = (request: "PartyPromote" | "PartyKick", name: string, title: string, sign: string) =>
    titled(`${title} ${name}`, button(".close", () => game.ask(request, { name: bytes(name) }), sign));
  return [
    h(".ware", h("h3.grow", "Party"), button("", () => game.ask("PartyLeave", {}), "Leave")),
    mine.members.map(({ dbid, name, map, connected }) =>
      h(
        ".ware",
        h("span.grow", dbid === mine.leader && h("b", "★ "), name, " ", h("span.hint", connected ? map : "away")),
        leads && dbid !== mine.leader && [
          command("PartyPromote", name, "Promote", "★"),
          command("PartyKick", name, "Remove", "×"),
        ],
      ),
    ),
  ];
}

export function invitations(game: Game): Child {
  const { invitation, trade } = game;
  const question = (text: string, yes: () => unknown, no: () => unknown) =>
    h(".frame.ware", h("span.grow", text), button(".gold", yes, "Accept"), button("", no, "Decline"));
  const forget = () => (game.invitation = undefined);
  return [
    invitation &&
      performance.now() < invitation.until &&
      question(
        `${invitation.from} invites you to a party.`,
        () => game.ask("PartyAccept", { name: bytes(invitation.from) }).then(forget),
        forget,
      ),
    trade?.stage === TradeStage.INVITED &&
      question(
        `${trade.partnerName} wants to trade.`,
        () => game.ask("TradeInvite", { player: trade.partner }),
        () => (game.trade = undefined),
      ),
  ];
}

export function trading(game: Game): Child {
  const { trade, character } = game;
  if (trade?.stage !== TradeStage.OPEN || !character) return undefined;
  const same = (a: Item) => (b: Item) => a.what === b.what && a.id === b.id;
  const offered = (item: Item) => trade.mine.find(same(item))?.count ?? 0n;
  const offer = (item: Item, count: bigint) => () => {
    const others = trade.mine.filter((one) => !same(item)(one)).map((one) => goods(one, one.count));
    return game.ask("TradeOffer", { goods: count ? [...others, goods(item, count)] : others });
  };
  const more = (item: Item) => {
    const left = item.count - offered(item);
    const step = offered(item) >= 10 && left >= 10 ? 10n : 1n;
    const tradable = left > 0 && !item.bound && !item.equipped;
    return tradable && slot(game, { ...item, count: left }, offer(item, offered(item) + step));
  };
  const side = (title: string, accepts: boolean, slots: Child) =>
    h(".card", h(".goal", h("h3", title), accepts && h("span.good", "Accepted")), h(".grid", slots));
  const accept = () => game.ask("TradeAccept", { revision: trade.revision });
  const settled = performance.now() > game.tradeChangedAt + SETTLE_MS;
  return panel(
    `Trade with ${trade.partnerName}`,
    () => game.ask("TradeCancel", {}),
    side("You get", trade.theyAccept, trade.theirs.map((item) => slot(game, item))),
    side("You give", trade.iAccept, trade.mine.map((item) => slot(game, item, offer(item, 0n)))),
    h("p.hint", "Choose what to offer:"),
    h(".grid", [...character.currencies, ...character.items].map(more)),
    button(".gold", settled && !trade.iAccept ? accept : undefined, "Accept trade"),
  );
}
