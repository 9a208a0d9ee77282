// All that the server has told this player, kept up to date, and the one way to ask it for something.
import { QuestStage, RequestError, TradeStage, type Client, type Fields, type Name, type Seen } from "@gatehold/client";
import type { Catalogue, Character, Dialogue, Greeting, Item, Party, Stat, Trade, Vitals } from "@gatehold/client";
import { Stage } from "./stage.js";
import { fetchTerrain, insist } from "./terrain.js";

export const bytes = (text: string) => new TextEncoder().encode(text);
export const goods = ({ what, id }: Pick<Item, "what" | "id">, count: bigint) =>
  ({ what: bytes(what), id: bytes(id), count });

/** Each change replaces the one with its key, in its place. */
function merged<T>(old: T[], changes: T[], keyOf: (one: T) => string, stays: (one: T) => unknown): T[] {
  return [...new Map([...old, ...changes].map((one) => [keyOf(one), one])).values()].filter(stays);
}

export class Game {
  readonly stage = new Stage();
  catalogue?: Catalogue;
  character?: Character;
  vitals?: Vitals;
  stats: Stat[] = [];
  greeting?: Greeting;
  dialogue?: Dialogue;
  trade?: Trade;
  tradeChangedAt = 0;
  party?: Party;
  invitation?: { from: string; until: number };
  /** For a few seconds, across the top. */
  toasts: { text: string; tone: "good" | "bad" | "place"; until: number }[] = [];
  readonly #readyAt = new Map<string, number>();

  constructor(readonly client: Client) {
    this.stage.follow(client, (key) => this.catalogue?.skills.find((skill) => skill.key === key));
    this.stage.markOf = (seen) => this.#markOf(seen);
    client.on("Welcome", () => {
      this.greeting = this.dialogue = this.trade = this.party = undefined;
      void this.#load();
    });
    client.on("Catalogue", (catalogue) => (catalogue.stale ? void this.#load() : this.#onCatalogue(catalogue)));
    client.on("Character", (change) => this.#onCharacter(change));
    client.on("Vitals", (vitals) => {
      this.vitals = vitals;
      if (vitals.stats.length) this.stats = vitals.stats;
      this.#readyAt.clear();
      for (const { name, leftMs } of vitals.cooldowns) this.#readyAt.set(name, performance.now() + leftMs);
    });
    client.on("Notice", ({ text }) => this.toast(text, "good"));
    client.on("Greeting", (greeting) => (this.greeting = greeting));
    client.on("Dialogue", (dialogue) => (this.dialogue = dialogue.choices.length ? dialogue : undefined));
    client.on("Party", (party) => (this.party = party.id ? party : undefined));
    client.on("PartyInvitation", ({ from, lastsMs }) => {
      this.invitation = { from, until: performance.now() + lastsMs };
    });
    client.on("Trade", (trade) => {
      if (trade.revision !== this.trade?.revision) this.tradeChangedAt = performance.now();
      this.trade = trade.stage === TradeStage.INVITED || trade.stage === TradeStage.OPEN ? trade : undefined;
      if (trade.stage === TradeStage.DONE) this.toast("The trade is done.", "good");
      if (trade.stage === TradeStage.CANCELLED) this.toast("The trade is off.", "bad");
    });
  }

  /** Says whether it was done, and shows the player why if it was not. */
  async ask<N extends Exclude<Name, "Move" | "Login">>(name: N, fields: Fields<N>): Promise<boolean> {
    try {
      await this.client.request(name, fields);
      return true;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.toast(error.message, "bad");
      return false;
    }
  }

  toast(text: string, tone: Game["toasts"][0]["tone"]): void {
    const others = this.toasts.filter((toast) => toast.text !== text).slice(-2);
    this.toasts = [...others, { text, tone, until: performance.now() + 2500 + text.length * 40 }];
  }

  /** Those that the character knows. */
  get skills() {
    return this.catalogue?.skills.filter(({ level }) => level <= (this.character?.level ?? 0)) ?? [];
  }

  cooldownMs(skill: string): number {
    return Math.max(0, (this.#readyAt.get(skill) ?? 0) - performance.now());
  }

  item(key: string) {
    return this.catalogue?.items.find((item) => item.key === key);
  }

  quest(key: string) {
    return this.catalogue?.quests.find((quest) => quest.key === key);
  }

  titleOf(what: string): string {
    return (this.item(what) ?? this.catalogue?.currencies.find(({ key }) => key === what))?.title ?? what;
  }

  async #load(): Promise<void> {
    const { client, stage } = this;
    const { welcome } = client;
    const arrives = stage.terrain?.map !== welcome?.map;
    if (arrives) stage.terrain = undefined;
    try {
      const [terrain] = await Promise.all([fetchTerrain(client), this.#fetchCatalogue()]);
      if (client.welcome !== welcome) return;
      stage.terrain = terrain;
      if (arrives) this.toast(terrain.title, "place");
    } catch (error) {
      // Otherwise the next Welcome loads it again.
      if (client.state === "playing" && client.welcome === welcome) this.toast((error as Error).message, "bad");
    }
  }

  async #fetchCatalogue(): Promise<void> {
    for (let part = 0; ; part++) {
      const reply = await insist(() => this.client.request("GetCatalogue", { part }));
      if (reply?.$typeName !== "gh.Catalogue" || !reply.more) return;
    }
  }

  /** Only the first part says how many slots a bag has. */
  #onCatalogue(part: Catalogue): void {
    if (part.slots || !this.catalogue) {
      this.catalogue = part;
      return;
    }
    this.catalogue.items.push(...part.items);
    this.catalogue.currencies.push(...part.currencies);
    this.catalogue.skills.push(...part.skills);
    this.catalogue.quests.push(...part.quests);
  }

  #onCharacter(change: Character): void {
    const old = change.whole ? undefined : this.character;
    const itemKey = ({ what, id }: Item) => `${what} ${id}`;
    this.character = {
      ...change,
      items: merged(old?.items ?? [], change.items, itemKey, ({ count }) => count),
      currencies: merged(old?.currencies ?? [], change.currencies, itemKey, ({ count }) => count),
      quests: merged(old?.quests ?? [], change.quests, ({ quest }) => quest, ({ stage }) => stage),
    };
    const { self, effects } = this.stage;
    if (!old || !self) return;
    const gains = [...change.items, ...change.currencies].flatMap((item) => {
      const had = [...old.items, ...old.currencies].find((one) => itemKey(one) === itemKey(item))?.count ?? 0n;
      return item.count > had ? [`+${item.count - had} ${this.titleOf(item.what)}`] : [];
    });
    if (change.experience > old.experience) gains.push(`+${change.experience - old.experience} XP`);
    gains.forEach((gain, i) => effects.text({ x: self.x, y: self.y - 0.9 - i * 0.4 }, gain, "#d8ffb8", 9));
    for (const { quest, stage } of change.quests)
      if (stage === QuestStage.FINISHED) this.toast(`Quest finished: ${this.quest(quest)?.title ?? quest}`, "good");
    if (change.level <= old.level) return;
    this.toast(`Level ${change.level}`, "place");
    effects.ring(self, "#ffd45e", 2.5);
  }

  #markOf({ look }: Seen): string | undefined {
    if (!look.quests.length) return undefined;
    const { quests = [], offered = [] } = this.character ?? {};
    const gives = (key: string, role: "giver" | "taker") => this.quest(key)?.[role] === look.key;
    if (quests.some(({ quest, stage }) => stage === QuestStage.READY && gives(quest, "taker"))) return "?";
    return offered.some((quest) => gives(quest, "giver")) ? "!" : undefined;
  }
}
