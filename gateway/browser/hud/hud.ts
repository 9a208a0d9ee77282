// All that lies over the canvas. It is described afresh from the game's state several times a second.
import type { Hero } from "../hero.js";
import { Bag } from "./bag.js";
import { Chat } from "./chat.js";
import { button, h, icon, part, show, titled, type Child } from "./dom.js";
import { drawMinimap, drawPortrait } from "./pictures.js";
import { questLog, questTracker } from "./quests.js";
import { invitations, nearby, party, trading } from "./social.js";
import { skillBar, target, vitals } from "./status.js";
import { stopTalking, talk } from "./talk.js";

const WINDOWS = { Bag: ["bag", "B"], Quests: ["scroll", "L"], Nearby: ["people", "N"] } as const;
type Window = keyof typeof WINDOWS;

const MINIMAP_MS = 400;

export class Hud {
  readonly chat: Chat;
  readonly #bag = new Bag();
  #open?: Window;
  #mappedAt = 0;

  constructor(readonly hero: Hero) {
    this.chat = new Chat(hero.game);
  }

  toggle(window: Window): void {
    this.#open = this.#open === window ? undefined : window;
  }

  dismiss(): void {
    this.#open = undefined;
    this.hero.game.stage.targetUid = 0n;
    stopTalking(this.hero.game);
  }

  render(): void {
    const { hero } = this;
    const { game } = hero;
    const { client, stage } = game;
    const now = performance.now();
    const close = () => (this.#open = undefined);
    const revive = () => game.ask("Revive", {});
    const windows = {
      Bag: () => this.#bag.render(game, close),
      Quests: () => questLog(game, close),
      Nearby: () => nearby(hero, close),
    };
    const regions: Record<string, Child> = {
      vitals: vitals(game),
      target: target(game),
      party: party(game),
      place: [h("b", stage.terrain?.title), h("span", client.self && `${client.self.x}, ${client.self.y}`)],
      tracker: questTracker(game),
      skills: skillBar(hero),
      menu: this.#menu(),
      window: this.#open && windows[this.#open](),
      dealings: trading(game) ?? talk(game),
      toasts: game.toasts.map(({ text, tone, until }) => now < until && h(`p.${tone}`, text)),
      prompts: [
        client.state !== "playing" && h(".frame.waiting", "Reconnecting…"),
        stage.self?.dead && h(".frame.ware", h("h2", "You have fallen"), button(".gold", revive, "Revive")),
        invitations(game),
      ],
    };
    for (const [id, content] of Object.entries(regions)) show(part("div", id), content);
    if (now < this.#mappedAt + MINIMAP_MS) return;
    this.#mappedAt = now;
    drawMinimap(part("canvas", "minimap"), stage);
    drawPortrait(part("canvas", "portrait"), stage);
  }

  #menu(): Child {
    const names = Object.keys(WINDOWS) as Window[];
    return (this.hero.game.character ? names : names.slice(-1)).map((name) => {
      const [picture, key] = WINDOWS[name];
      const classes = name === this.#open ? ".slot.chosen" : ".slot";
      return titled(name, button(classes, () => this.toggle(name), icon(picture), h("kbd", key)));
    });
  }
}
