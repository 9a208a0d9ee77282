// Talking to an NPC: its line, its script's questions, its quests and its shop.
import type { Greeting, Item } from "@gatehold/client";
import { distance } from "../actor.js";
import { bytes, goods, type Game } from "../game.js";
import { amount, picture, purse } from "./bag.js";
import { button, h, panel, titled, type Child } from "./dom.js";
import { questCard } from "./quests.js";

const EARSHOT_TILES = 3;

export function stopTalking(game: Game): void {
  if (game.dialogue) void game.ask("Answer", { number: game.dialogue.number, choice: 0 });
  game.greeting = game.dialogue = undefined;
}

function shop(game: Game, { npc, wares }: Greeting): Child {
  const row = (verb: "Buy" | "Sell", item: Pick<Item, "what" | "id" | "count">, price: bigint, currency: string) => {
    const deal = () => game.ask(verb, { npc, goods: goods(item, 1n) });
    return h(
      ".ware",
      titled(game.item(item.what)?.text ?? "", h(".slot", picture(game, item))),
      h("span.grow", game.titleOf(item.what), h("br"), amount(game, currency, price)),
      titled(`${verb} ${game.titleOf(item.what)}`, button("", deal, verb)),
    );
  };
  return [
    purse(game),
    wares.map(({ what, price, currency }) => row("Buy", { what, id: "", count: 1n }, price, currency)),
    game.character?.items.map((item) => {
      const info = game.item(item.what);
      return info && info.sellsFor > 0 && !item.equipped && row("Sell", item, info.sellsFor, info.currency);
    }),
  ];
}

function quests(game: Game, { npc, finishes, offers }: Greeting): Child {
  const card = (request: "AcceptQuest" | "FinishQuest", verb: string) => (key: string) => {
    const quest = game.quest(key);
    const progress = game.character?.quests.find((state) => state.quest === key)?.progress ?? [];
    const act = async () => {
      if (!(await game.ask(request, { npc, quest: bytes(key) }))) return;
      game.greeting = undefined;
      if (request === "FinishQuest") await game.ask("Talk", { npc }); // It may have the next one.
    };
    return quest && questCard(game, quest, progress, button(".gold", act, verb));
  };
  return [finishes.map(card("FinishQuest", "Finish quest")), offers.map(card("AcceptQuest", "Accept quest"))];
}

export function talk(game: Game): Child {
  const { greeting, dialogue, client } = game;
  if (!greeting && !dialogue) return undefined;
  const uid = dialogue?.npc ?? greeting?.npc;
  const npc = uid ? client.view.find(uid) : client.self;
  if (!npc || distance(npc, client.self ?? npc) > EARSHOT_TILES) {
    stopTalking(game);
    return undefined;
  }
  const answer = (choice: number) => () => {
    game.dialogue = undefined;
    return game.ask("Answer", { number: dialogue?.number, choice });
  };
  return panel(
    dialogue?.speaker || (greeting?.name ?? ""),
    () => stopTalking(game),
    [greeting?.text, dialogue?.text].map((text) => text && h("p.speech", text)),
    dialogue?.choices.map((choice, i) => button(".choice", answer(i + 1), choice)),
    greeting && [quests(game, greeting), greeting.wares.length > 0 && shop(game, greeting)],
  );
}
