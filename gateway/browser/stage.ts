// What the scene shows: the terrain, an actor for each entity, and the effects of what happens to them.
import { EventKind, Kind, type Client, type Event, type Seen, type SkillInfo } from "@gatehold/client";
import { Actor, distance, type Point } from "./actor.js";
import { figureOf } from "./art/creatures.js";
import { colourOf } from "./art/icons.js";
import { Effects } from "./effects.js";
import type { Terrain } from "./terrain.js";

export const FADE_MS = 350;
const USUAL_RADIUS = 2;

export class Stage {
  terrain?: Terrain;
  /** Those that have just left stay until they have faded. */
  readonly actors = new Map<bigint, Actor>();
  readonly effects = new Effects();
  selfUid = 0n;
  targetUid = 0n;
  /** What to show above an NPC. */
  markOf: (seen: Seen) => string | undefined = () => undefined;

  get self(): Actor | undefined {
    return this.actors.get(this.selfUid);
  }

  follow(client: Client, skillOf: (key: string) => SkillInfo | undefined): void {
    client.on("Welcome", ({ uid }) => {
      this.selfUid = uid;
      this.targetUid = 0n;
      this.actors.clear();
    });
    client.on("appeared", (seen) => {
      // A portal of several tiles gets one arch.
      const twin = (other: Actor) => other.seen.look.kind === Kind.PORTAL && distance(other, seen) <= 1;
      if (seen.look.kind !== Kind.PORTAL || ![...this.actors.values()].some(twin))
        this.actors.set(seen.uid, new Actor(seen));
    });
    client.on("changed", ({ uid, look }) => Object.assign(this.actors.get(uid) ?? {}, { figure: figureOf(look) }));
    client.on("vanished", ({ uid }) => Object.assign(this.actors.get(uid) ?? {}, { goneAt: performance.now() }));
    client.on("Tick", ({ events, chats }) => {
      for (const event of events) this.#show(event, skillOf(event.text));
      for (const { source, text } of chats) this.#speak(source, text);
      this.advance(performance.now(), 0); // A hidden page gets no frames.
    });
  }

  advance(now: number, elapsedMs: number): void {
    const crowds = new Map<string, Actor[]>();
    for (const [uid, actor] of this.actors) {
      const { x, y, look } = actor.seen;
      if (now > actor.goneAt + FADE_MS) this.actors.delete(uid);
      actor.advance(now, elapsedMs);
      const crowd = crowds.get(`${x} ${y}`) ?? [];
      if (look.kind !== Kind.MOUNT) crowd.push(actor);
      crowds.set(`${x} ${y}`, crowd);
    }
    for (const crowd of crowds.values()) {
      const gap = Math.min(0.55, 1.2 / crowd.length);
      for (const [i, actor] of crowd.entries())
        actor.aside += ((i - (crowd.length - 1) / 2) * gap - actor.aside) * Math.min(1, elapsedMs / 250);
    }
  }

  #speak(uid: bigint, text: string): void {
    const speaker = this.actors.get(uid);
    if (speaker) speaker.speech = { text, until: performance.now() + 5000 };
  }

  #show(event: Event, skill: SkillInfo | undefined): void {
    const now = performance.now();
    const [source, target] = [this.actors.get(event.source), this.actors.get(event.target)];
    const where = target ?? event;
    const { kind, text, amount } = event;
    if (kind === EventKind.SPEECH) this.#speak(event.source, text);
    if (kind === EventKind.DEATH) this.effects.sparks(where, "#e8dcff", 34);
    if (kind === EventKind.HEAL && amount) this.effects.text(where, `+${amount}`, "#8cf59a");
    if (kind === EventKind.DAMAGE) {
      this.effects.text(where, String(amount), event.target === this.selfUid ? "#ff6a5e" : "#ffe680", 16);
      this.effects.sparks(where, text ? colourOf(text) : "#ffd0a0", 15);
      if (target) target.hurtAt = now;
      if (event.target === this.selfUid && source && !this.actors.has(this.targetUid)) this.targetUid = event.source;
    }
    if (!source) return;
    if (kind === EventKind.CASTING) source.casting = { skill: text, from: now, until: now + amount };
    // The catalogue does not list the monsters' own skills.
    const radius = skill?.radius ?? (event.target ? 0 : USUAL_RADIUS);
    if (kind === EventKind.CASTING && radius) this.effects.warning(where, colourOf(text), radius + 0.8, amount);
    if (kind === EventKind.CAST || kind === EventKind.INTERRUPTED) source.casting = undefined;
    if (kind === EventKind.CAST || (kind === EventKind.DAMAGE && !text))
      this.#strike(source, where, text, radius, skill);
  }

  #strike(source: Actor, where: Point, key: string, radius: number, skill?: SkillInfo): void {
    source.struckAt = performance.now();
    source.face(where);
    const { heal = 0, range = distance(source, where) } = skill ?? {};
    if (radius || heal || where === source) this.effects.ring(where, colourOf(key), radius + 0.8);
    else if (range > 2) this.effects.missile(source, where, colourOf(key));
    else this.effects.slash(where, source.facing);
  }
}
