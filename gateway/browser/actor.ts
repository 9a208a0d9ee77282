// An entity as it is shown: it glides from tile to tile between ticks, faces where it goes, strikes and flinches.
import type { Seen } from "@gatehold/client";
import { figureOf, type Figure } from "./art/creatures.js";
import { clamp } from "./art/pen.js";
import type { Pose } from "./art/people.js";

export interface Point {
  x: number;
  y: number;
}

/** In tiles along each axis, as the rules count. */
export const distance = (a: Point, b: Point) => Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y));

const STEP_MS = 200;
const LEAP_TILES = 6; // Further than this was no walk.

export class Actor {
  x: number;
  y: number;
  figure: Figure;
  facing = 1;
  /** In tiles: how far it stands aside for others on its tile. */
  aside = 0;
  /** Times, as performance.now() gives them. */
  struckAt = -Infinity;
  hurtAt = -Infinity;
  goneAt = Infinity;
  readonly cameAt = performance.now();
  speech?: { text: string; until: number };
  casting?: { skill: string; from: number; until: number };
  #away = false;
  #walkedAt = -Infinity;
  readonly #phase = Math.random() * 10;

  constructor(readonly seen: Seen) {
    this.x = seen.x;
    this.y = seen.y;
    this.figure = figureOf(seen.look);
  }

  get dead(): boolean {
    return this.seen.look.healthMax > 0 && !this.seen.look.health;
  }

  face({ x, y }: Point): void {
    if (Math.abs(x - this.x) > 0.1) this.facing = Math.sign(x - this.x);
    this.#away = this.y - y > Math.abs(x - this.x) * 1.5;
  }

  advance(now: number, elapsedMs: number): void {
    const [dx, dy] = [this.seen.x - this.x, this.seen.y - this.y];
    const gap = Math.hypot(dx, dy);
    if (!gap) return;
    this.face(this.seen);
    // A little slower than the server, and faster the further behind, so that a late Tick causes no stutter.
    const reach = (elapsedMs / (this.seen.look.stepMs || STEP_MS)) * Math.max(0.85, 0.45 + gap * 0.55);
    const arrives = gap > LEAP_TILES || reach >= gap;
    this.x = arrives ? this.seen.x : this.x + (dx * reach) / gap;
    this.y = arrives ? this.seen.y : this.y + (dy * reach) / gap;
    this.#walkedAt = now;
  }

  pose(now: number): Pose {
    return {
      seconds: now / 1000 + this.#phase,
      stride: Math.sin(now / 65) * clamp(1 - (now - this.#walkedAt) / 150),
      strike: Math.sin(clamp((now - this.struckAt) / 260) * Math.PI),
      away: this.#away && now - Math.max(this.#walkedAt, this.struckAt) < 900,
    };
  }
}
