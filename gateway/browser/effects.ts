// What shows for a moment above the world: missiles, slashes, sparks and numbers.
import type { Point } from "./actor.js";
import { at, clamp, glow, hoop, label, line, oval, shape, TILE, type Pen } from "./art/pen.js";

interface Effect extends Point {
  from: number;
  ms: number;
  /** `t` runs from 0 to 1. */
  draw: (pen: Pen, t: number) => void;
}

const EFFECTS_MAX = 300;
const CHEST = -16; // Units above the feet.

export class Effects {
  #live: Effect[] = [];

  draw(pen: Pen, now: number): void {
    this.#live = this.#live.filter(({ from, ms }) => now < from + ms);
    for (const { x, y, from, ms, draw } of this.#live) {
      const t = (now - from) / ms;
      if (t < 0) continue;
      pen.globalAlpha = clamp((1 - t) * 3);
      at(pen, (x + 0.5) * TILE, (y + 0.75) * TILE, () => draw(pen, t));
    }
    pen.globalAlpha = 1;
  }

  text(where: Point, text: string, colour: string, size = 14): void {
    const drift = (Math.random() - 0.5) * 30;
    this.#add(where, 1200, (pen, t) => {
      label(pen, text, drift * t, -30 - Math.sqrt(t) * 44, size * (1 + clamp(1 - t * 7) * 0.6), colour);
    });
  }

  sparks(where: Point, colour: string, reach = 24, delayMs = 0): void {
    const turn = Math.random() * 7;
    const draw = (pen: Pen, t: number) => {
      glow(pen, 0, CHEST, reach * (1.2 - t), colour, "cc");
      for (let i = 0; i < 11; i++) {
        const far = reach * Math.sqrt(t) * (0.7 + (i % 3) * 0.3);
        const spark = () => line(pen, `M${far} 0h${6 * (1 - t)}`, i % 2 ? colour : "#fff", 2.6 * (1 - t));
        at(pen, 0, CHEST + t * t * 8, spark, turn + i * 0.57);
      }
    };
    this.#add(where, 450, draw, delayMs);
  }

  slash(where: Point, facing: number): void {
    this.#add(where, 260, (pen, t) => {
      pen.scale(facing, 1);
      at(pen, -6, CHEST, () => shape(pen, "M-4-20Q30-8 4 20Q18-4-4-20z", "#fff", 0), t * 1.4 - 0.7, 0.8 + t * 0.4);
    });
  }

  missile(from: Point, to: Point, colour: string): void {
    const [dx, dy] = [(to.x - from.x) * TILE, (to.y - from.y) * TILE];
    this.#add(from, 280, (pen, t) => {
      pen.globalAlpha = 1;
      for (let i = 7; i >= 0; i--) {
        const along = Math.max(0, t - i * 0.04);
        const [x, y] = [dx * along, dy * along + CHEST - Math.sin(along * Math.PI) * 10];
        glow(pen, x, y, 17 - i * 1.6, colour, "ee");
        if (!i) oval(pen, x, y, 4, 4, "#fffbe0");
      }
    });
    this.sparks(to, colour, 32, 260);
  }

  /** A wave over the ground, with motes that rise from it. `radius` is in tiles. */
  ring(where: Point, colour: string, radius: number): void {
    this.#add(where, 700, (pen, t) => {
      const far = radius * TILE * Math.sqrt(t);
      glow(pen, 0, 0, far + 16, colour, "90");
      hoop(pen, far, colour, 4 - t * 3);
      for (let i = 0; i < 14; i++) {
        const mote = () => shape(pen, "M0-4l1 3 3 1-3 1-1 3-1-3-3-1 3-1z", i % 2 ? colour : "#fff", 0);
        at(pen, Math.cos(i * 2.4) * far * 0.9, Math.sin(i * 2.4) * far * 0.6 - t * (14 + i * 2), mote, t * 3);
      }
    });
  }

  /** Where a spell is about to land. */
  warning(where: Point, colour: string, radius: number, ms: number): void {
    this.#add(where, ms, (pen, t) => {
      pen.globalAlpha = 1;
      glow(pen, 0, 0, radius * TILE * t + 1, colour, "70");
      hoop(pen, radius * TILE, colour, 1.5);
    });
  }

  /** Marks where a click sends the player. */
  marker(where: Point): void {
    this.#add(where, 500, (pen, t) => hoop(pen, 15 - t * 11, "#fff6c8", 2));
  }

  #add({ x, y }: Point, ms: number, draw: Effect["draw"], delayMs = 0): void {
    this.#live.push({ x, y, ms, draw, from: performance.now() + delayMs });
    if (this.#live.length > EFFECTS_MAX) this.#live.shift();
  }
}
