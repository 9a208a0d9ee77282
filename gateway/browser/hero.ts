// Turns what the player wants into requests: it walks into reach, then talks, picks up or keeps on fighting.
import { Aim, Code, Kind, RequestError, type Seen, type SkillInfo } from "@gatehold/client";
import { distance, type Point } from "./actor.js";
import { bytes, type Game } from "./game.js";

interface Errand {
  target: Seen;
  /** For the next blow. Later ones use the first skill. */
  skill?: SkillInfo;
  /** Something was in the way of the last one. */
  closeIn?: boolean;
}

const SIGHT_TILES = 12;

export class Hero {
  #errand?: Errand;
  #heading?: Point;
  #direction = { x: 0, y: 0 };
  #steeredFrom?: Point;
  #busyUntil = 0;

  constructor(readonly game: Game) {
    game.client.on("Tick", () => this.update());
    game.client.on("Welcome", () => (this.#errand = this.#heading = undefined));
  }

  /** Whatever can be chosen, nearest first. */
  nearby(...kinds: Kind[]): Seen[] {
    const { self, view } = this.game.client;
    if (!self) return [];
    const alive = ({ look }: Seen) => look.health > 0 || !look.healthMax || look.kind === Kind.PLAYER;
    return [...view]
      .filter((seen) => seen !== self && kinds.includes(seen.look.kind) && alive(seen))
      .sort((a, b) => distance(a, self) - distance(b, self));
  }

  walkTo(tile: Point): void {
    this.#errand = this.#heading = undefined;
    this.#head(tile);
    this.game.stage.effects.marker(tile);
  }

  /** Each of x and y is -1, 0 or 1. */
  steer(direction: Point): void {
    const { self } = this.game.client;
    const stops = !direction.x && !direction.y;
    // The step of a short tap has yet to be taken, and must not be called off.
    if (self && stops && this.#steeredFrom && distance(self, this.#steeredFrom)) this.#head(self);
    this.#steeredFrom = stops || !self ? undefined : (this.#steeredFrom ?? { x: self.x, y: self.y });
    this.#direction = direction;
    if (!stops) this.#errand = this.#heading = undefined;
    this.update();
  }

  choose(target: Seen, skill?: SkillInfo): void {
    this.game.stage.targetUid = target.uid;
    this.#errand = target.look.kind === Kind.PLAYER && !skill ? undefined : { target, skill };
    this.#heading = undefined;
    this.update();
  }

  /** Loot first, and otherwise the nearest of anything. */
  act(): void {
    const close = (tiles: number) => (seen: Seen) => distance(seen, this.game.client.self ?? seen) <= tiles;
    const loot = this.nearby(Kind.ITEM).find(close(4));
    const target = loot ?? this.nearby(Kind.NPC, Kind.MONSTER).find(close(SIGHT_TILES));
    if (target) this.choose(target);
  }

  cast(skill: SkillInfo): void {
    const { client, stage } = this.game;
    const chosen = client.view.find(stage.targetUid);
    if (skill.aim === Aim.SELF || skill.aim === Aim.ALLY) {
      const target = skill.aim === Aim.ALLY && chosen?.look.kind === Kind.PLAYER ? chosen.uid : 0n;
      void this.game.ask("Cast", { skill: bytes(skill.key), target });
      return;
    }
    const foe = chosen?.look.health && chosen.look.kind !== Kind.NPC ? chosen : this.nearby(Kind.MONSTER)[0];
    if (foe && distance(foe, client.self ?? foe) <= SIGHT_TILES) this.choose(foe, skill);
    else this.game.toast("There is nothing to fight here.", "bad");
  }

  update(): void {
    const { client, stage } = this.game;
    const { self } = client;
    if (!self || client.state !== "playing" || stage.self?.dead) {
      this.#errand = undefined;
      return;
    }
    const { x, y } = this.#direction;
    if (x || y) {
      const open = (dx: number, dy: number) => (dx || dy) && stage.terrain?.isOpen(self.x + dx, self.y + dy);
      const ways = [{ x, y }, { x, y: 0 }, { x: 0, y }].slice(x && y && !(open(x, 0) && open(0, y)) ? 1 : 0);
      const way = ways.find((step) => open(step.x, step.y));
      if (way) this.#head({ x: self.x + way.x, y: self.y + way.y });
    } else if (this.#errand && performance.now() > this.#busyUntil) {
      this.#pursue(this.#errand, self);
    }
  }

  #head({ x, y }: Point): void {
    if (this.#heading?.x === x && this.#heading.y === y) return;
    this.#heading = { x, y };
    this.game.client.move(x, y);
  }

  #pursue(errand: Errand, self: Seen): void {
    const { game } = this;
    const { target } = errand;
    const { kind, health } = target.look;
    const fights = kind === Kind.MONSTER || errand.skill;
    const skill = errand.skill ?? game.skills.find(({ aim }) => aim === Aim.ENEMY);
    if (!game.client.view.find(target.uid) || (fights && (!health || !skill))) {
      this.#errand = undefined;
      return;
    }
    const reach = fights ? (skill?.range ?? 1) : kind === Kind.PORTAL ? 0 : kind === Kind.ITEM ? 1 : 2;
    if (distance(self, target) > (errand.closeIn ? 1 : reach)) {
      this.#head(target);
      return;
    }
    if (this.#heading) game.client.move(self.x, self.y);
    this.#heading = undefined;
    if (fights && skill) {
      if (!game.cooldownMs(skill.key)) void this.#strike(errand, skill);
      return;
    }
    this.#errand = undefined;
    const pile = kind === Kind.ITEM ? this.nearby(Kind.ITEM).filter((item) => !distance(item, target)) : [];
    for (const { uid } of pile) void game.ask("PickUp", { uid });
    if (kind === Kind.NPC) void game.ask("Talk", { npc: target.uid });
  }

  async #strike(errand: Errand, skill: SkillInfo): Promise<void> {
    const { uid, x, y } = errand.target;
    const target = skill.aim === Aim.GROUND ? 0n : uid;
    this.#busyUntil = Infinity;
    try {
      await this.game.client.request("Cast", { skill: bytes(skill.key), target, x, y });
      this.#busyUntil = performance.now() + skill.castMs + 100;
      errand.skill = errand.closeIn = undefined;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.#busyUntil = performance.now() + 150;
      errand.closeIn = error.code === Code.OUT_OF_SIGHT;
      if ([Code.OUT_OF_SIGHT, Code.TOO_FAR, Code.COOLING_DOWN, Code.BUSY, Code.NO_TARGET].includes(error.code)) return;
      this.game.toast(error.message, "bad");
      if (errand.skill) errand.skill = undefined;
      else if (this.#errand === errand) this.#errand = undefined;
    }
  }
}
