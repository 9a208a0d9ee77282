// The quest log, and the short list of goals at the side of the screen.
import { QuestStage, type QuestInfo, type QuestState } from "@gatehold/client";
import { bytes, type Game } from "../game.js";
import { amount } from "./bag.js";
import { button, h, panel, type Child } from "./dom.js";

const goals = ({ goals: all }: QuestInfo, progress: number[]) =>
  all.map(({ title, count }, i) => {
    const done = progress[i] ?? 0;
    return h(done < count ? "p.goal" : "p.goal.good", h("span", title), h("span", `${done}/${count}`));
  });

export const questCard = (game: Game, quest: QuestInfo, progress: number[], action: Child) =>
  h(
    ".card",
    h("h3", quest.title),
    h("p", quest.text),
    goals(quest, progress),
    h(".row", quest.rewards.map(({ what, count }) => amount(game, what, count))),
    h(".row", action),
  );

function taken(game: Game, finished: boolean): [QuestInfo, QuestState][] {
  return (game.character?.quests ?? []).flatMap((state) => {
    const quest = game.quest(state.quest);
    return quest && finished === (state.stage === QuestStage.FINISHED) ? [[quest, state]] : [];
  });
}

export function questTracker(game: Game): Child {
  const active = taken(game, false).slice(0, 3);
  if (!active.length && game.character?.offered.length) return h("p", "Talk to somebody with a ", h("b", "!"));
  return active.map(([quest, { progress, stage }]) => [
    h("h3", quest.title),
    goals(quest, progress),
    stage === QuestStage.READY && h("p", "Hand it in at the ", h("b", "?")),
  ]);
}

export function questLog(game: Game, close: () => void): Child {
  const abandon = (key: string) => button("", () => game.ask("AbandonQuest", { quest: bytes(key) }), "Abandon");
  return panel(
    "Quests",
    close,
    !game.character?.quests.length && h("p.hint", "None yet. People with a ! above them have work for you."),
    taken(game, false).map(([quest, { progress }]) => questCard(game, quest, progress, abandon(quest.key))),
    taken(game, true).map(([quest]) => h("p.goal.good", h("span", quest.title), h("span", "Finished"))),
  );
}
