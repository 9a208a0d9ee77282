// Draws a stage on the canvas, from back to front, and says what is under a point of it. The ground and the scenery are
// painted once and kept, so a frame costs the same on a map of any size.
import { Kind } from "@gatehold/client";
import { distance, type Actor, type Point } from "./actor.js";
import { CHUNK, paintChunk } from "./art/ground.js";
import { colourOf } from "./art/icons.js";
import { at, chance, clamp, glow, hoop, line, newPen, oval, TILE, type Pen } from "./art/pen.js";
import { HOUSE_MAX, MARGIN, sceneryAt, type Drawing } from "./art/scenery.js";
import { drawPlate } from "./plates.js";
import { FADE_MS, type Stage } from "./stage.js";
import type { Terrain } from "./terrain.js";

interface Chunk {
  ground?: HTMLCanvasElement;
  scenery: (Drawing & Point)[];
}

const TILES_ACROSS_MAX = 28; // A player is sure to see 16 tiles each way.
const ACTORS_MAX = 200;
const SADDLE = 14;
const feetOf = ({ x, y, aside }: Actor) => [(x + aside + 0.5) * TILE, (y + 0.75) * TILE] as const;

export class Scene {
  readonly #pen: Pen;
  readonly #night = newPen(160, 160);
  readonly #sprites = new Map<string, HTMLCanvasElement>();
  #chunks = new Map<string, Chunk>();
  #terrain?: Terrain;
  /** Pixels to a unit, and the units that the canvas shows. */
  #scale = 0;
  #view = { left: 0, top: 0, width: 0, height: 0 };

  constructor(readonly canvas: HTMLCanvasElement) {
    this.#pen = canvas.getContext("2d", { alpha: false }) as Pen;
  }

  /** The tile under a point of the page, and the actor, if there is one that can be chosen. */
  pick(stage: Stage, pageX: number, pageY: number): [Point, Actor | undefined] {
    const { left, top, width, height } = this.#view;
    const x = left + (pageX / this.canvas.clientWidth) * width;
    const y = top + (pageY / this.canvas.clientHeight) * height;
    const miss = (actor: Actor) => {
      const [feetX, feetY] = feetOf(actor);
      const half = actor.figure.height / 2;
      return Math.hypot((x - feetX) / Math.max(16, half), (y - feetY + half) / (half + 8));
    };
    const choices = [...stage.actors.values()].filter(
      (actor) => actor !== stage.self && !actor.seen.look.owner && actor.goneAt === Infinity && miss(actor) < 1,
    );
    return [{ x: Math.floor(x / TILE), y: Math.floor(y / TILE) }, choices.sort((a, b) => miss(a) - miss(b))[0]];
  }

  draw(stage: Stage, focus: Point, now: number): void {
    const { terrain } = stage;
    const pen = this.#pen;
    if (!terrain) return;
    this.#aim(terrain, focus);
    const layers: [depth: number, draw: () => void][] = [];
    for (const drawing of this.#drawGround(terrain))
      layers.push([drawing.y + 0.1, () => this.#drawScenery(drawing, stage.self, now)]);
    this.#drawWater(terrain, now);

    const remoteness = (actor: Actor) => (actor === stage.self ? -1 : distance(actor, focus));
    const actors = [...stage.actors.values()]
      .filter(({ x, y }) => this.#shows(x, y, 1, 1))
      .sort((a, b) => remoteness(a) - remoteness(b))
      .slice(0, ACTORS_MAX);
    const mounts = new Map<bigint, Actor>();
    for (const actor of actors) if (actor.seen.look.kind === Kind.MOUNT) mounts.set(actor.seen.look.owner, actor);
    for (const actor of actors) {
      const { kind, owner } = actor.seen.look;
      if (kind === Kind.MOUNT && stage.actors.has(owner)) continue;
      const draw = () => this.#drawActor(actor, mounts.get(actor.seen.uid), stage, now);
      layers.push([actor.y + (kind === Kind.PLAYER ? 0.02 : 0), () => at(pen, ...feetOf(actor), draw)]);
    }
    for (const [, draw] of layers.sort((a, b) => a[0] - b[0])) draw();

    if (terrain.dark) this.#drawNight(actors, now);
    this.#drawMotes(terrain, now);
    this.#drawPlates(stage, actors, mounts, now);
    stage.effects.draw(pen, now);
  }

  /** Where names would overlap, only that of the one who matters most is shown. */
  #drawPlates(stage: Stage, actors: Actor[], mounts: Map<bigint, Actor>, now: number): void {
    const rank = ({ seen }: Actor) => ([stage.selfUid, stage.targetUid].includes(seen.uid) ? -1 : seen.look.kind);
    const names: (Point & { reach: number })[] = [];
    for (const actor of actors.sort((a, b) => rank(a) - rank(b))) {
      const { uid, look } = actor.seen;
      if (actor.goneAt < Infinity || look.kind === Kind.MOUNT) continue;
      const [x, feet] = feetOf(actor);
      const y = feet - actor.figure.height - (mounts.has(uid) ? SADDLE : 0) - 3;
      const reach = look.name.length * 2.2;
      const clear = names.every((name) => Math.abs(name.x - x) > name.reach + reach || Math.abs(name.y - y) > 11);
      if (clear) names.push({ x, y, reach });
      at(this.#pen, x, y, () => drawPlate(this.#pen, stage, actor, clear, now));
    }
  }

  #aim(terrain: Terrain, focus: Point): void {
    const { canvas } = this;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [Math.round(canvas.clientWidth * density), Math.round(canvas.clientHeight * density)];
    const cosy = clamp(Math.min(width, height) / 16, 44 * density, 60 * density);
    const scale = Math.round(Math.max(cosy, Math.max(width, height) / TILES_ACROSS_MAX)) / TILE;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    if (scale !== this.#scale || terrain !== this.#terrain) {
      this.#chunks.clear();
      this.#sprites.clear();
    }
    [this.#scale, this.#terrain] = [scale, terrain];
    // Whole pixels, or the chunks would show their seams.
    const left = Math.round((focus.x + 0.5) * TILE * scale - width / 2);
    const top = Math.round((focus.y + 0.5) * TILE * scale - height / 2);
    this.#view = { left: left / scale, top: top / scale, width: width / scale, height: height / scale };
    this.#pen.setTransform(scale, 0, 0, scale, -left, -top);
    Object.assign(this.#pen, { lineJoin: "round", lineCap: "round" });
  }

  /** Whether a thing on these tiles, counted from its bottom left, may reach into view. */
  #shows(x: number, y: number, wide: number, high: number): boolean {
    const { left, top, width, height } = this.#view;
    const across = (x + wide + 1) * TILE > left && (x - 1) * TILE < left + width;
    return across && (y + 2) * TILE > top && (y - high - 1) * TILE < top + height;
  }

  /** Returns the scenery in view. Chunks just out of view are painted one to a frame, ahead of need. */
  #drawGround(terrain: Terrain): Chunk["scenery"] {
    const { left, top, width, height } = this.#view;
    const side = CHUNK * TILE;
    const kept = new Map<string, Chunk>();
    const chunkOf = (units: number) => Math.floor(units / side) * CHUNK;
    let spare = 1;
    for (let y = chunkOf(top - side / 2); y <= chunkOf(top + height + HOUSE_MAX * TILE); y += CHUNK) {
      for (let x = chunkOf(left - HOUSE_MAX * TILE); x <= chunkOf(left + width + side / 2); x += CHUNK) {
        const chunk = this.#chunks.get(`${x} ${y}`) ?? { scenery: sceneryIn(terrain, x, y) };
        kept.set(`${x} ${y}`, chunk);
        const [dx, dy] = [x * TILE - left, y * TILE - top];
        const away = Math.max(-dx - side, dx - width, -dy - side, dy - height);
        if (!chunk.ground && (away < 0 || (away < 3 * TILE && spare-- > 0)))
          chunk.ground = paintChunk(terrain, x, y, this.#scale);
        if (chunk.ground && away < 0) this.#pen.drawImage(chunk.ground, x * TILE, y * TILE, side, side);
      }
    }
    this.#chunks = kept;
    return [...kept.values()].flatMap((chunk) => chunk.scenery.filter((d) => this.#shows(d.x, d.y, d.width, d.height)));
  }

  #drawScenery({ key, x, y, width, height, draw }: Drawing & Point, self: Actor | undefined, now: number): void {
    const [pen, scale] = [this.#pen, this.#scale];
    let sprite = this.#sprites.get(key);
    if (!sprite) {
      const own = newPen((width * TILE + 2 * MARGIN) * scale, (height * TILE + 3 * MARGIN) * scale);
      own.setTransform(scale, 0, 0, scale, MARGIN * scale, 2 * MARGIN * scale);
      draw(own);
      this.#sprites.set(key, (sprite = own.canvas));
    }
    const leafy = /^(tree|pine)/.test(key);
    const snap = (units: number) => Math.round(units * scale) / scale;
    const left = x * TILE + (leafy ? (chance(x, y, 1) - 0.5) * 10 : 0);
    const top = (y + 1 - height) * TILE + (leafy ? (chance(x, y, 2) - 0.5) * 8 : 0);
    if (leafy && self && Math.abs(self.x - x) < 1.2 && y > self.y && y - self.y < 2.2) pen.globalAlpha = 0.55;
    pen.drawImage(sprite, snap(left - MARGIN), snap(top - 2 * MARGIN), sprite.width / scale, sprite.height / scale);
    for (let i = 0; i < 4 && key.startsWith("house"); i++) {
      const t = (now / 4000 + i / 4 + chance(x, y)) % 1;
      pen.globalAlpha = 0.5 * (1 - t);
      oval(pen, left + width * TILE * 0.72 + t * t * 18, top - 31 - t * 34, 3.5 + t * 7, 3 + t * 6, "#fff");
    }
    pen.globalAlpha = 1;
  }

  #drawWater(terrain: Terrain, now: number): void {
    const { left, top, width, height } = this.#view;
    for (let y = Math.floor(top / TILE); y * TILE < top + height; y++) {
      for (let x = Math.floor(left / TILE); x * TILE < left + width; x++) {
        if (terrain.ground(x, y) !== "water") continue;
        const t = (now / 3200 + chance(x, y)) % 1;
        this.#pen.globalAlpha = Math.sin(t * Math.PI) * 0.6;
        const level = (y + 0.2 + chance(x, y, 1) * 0.6) * TILE;
        line(this.#pen, `M${x * TILE + 6 + t * 8} ${level}q3 2 6 0q3 2 6 0`, "#e8fbff");
      }
    }
    this.#pen.globalAlpha = 1;
  }

  #drawActor(actor: Actor, mount: Actor | undefined, stage: Stage, now: number): void {
    const pen = this.#pen;
    const pose = actor.pose(now);
    const girth = clamp(actor.figure.height * 0.32, 9, 22) + (mount ? 6 : 0);
    pen.globalAlpha = clamp(Math.min(now - actor.cameAt, actor.goneAt + FADE_MS - now) / FADE_MS);
    oval(pen, 0, 0, girth, girth * 0.4, "#10182848");
    if (actor.seen.uid === stage.targetUid) {
      hoop(pen, girth + 5 + Math.sin(now / 180), actor.seen.look.kind === Kind.MONSTER ? "#ff5a4c" : "#ffe28a", 1.8);
    }
    if (actor.casting && now < actor.casting.until) glow(pen, 0, -12, 26, colourOf(actor.casting.skill));
    for (const [i, effect] of actor.seen.look.effects.entries())
      glow(pen, Math.cos(now / 250 + i * 2) * girth, -10 + Math.sin(now / 250 + i * 2) * 4, 7, colourOf(effect), "ff");
    pen.scale(actor.facing, 1);
    if (actor.dead) pen.rotate(-1.45);
    else pen.transform(1, 0, clamp(1 - (now - actor.hurtAt) / 220) * 0.35, 1, 0, 0);
    if (mount) {
      at(pen, 0, 0, () => mount.figure.draw(pen, { ...pose, strike: 0 }));
      pen.translate(-5, -SADDLE);
    }
    actor.figure.draw(pen, mount ? { ...pose, away: false } : pose, Boolean(mount));
  }

  #drawNight(actors: Actor[], now: number): void {
    const { left, top, width, height } = this.#view;
    const night = this.#night;
    night.reset();
    night.fillStyle = "#0a082098";
    night.fillRect(0, 0, 160, 160);
    night.globalCompositeOperation = "destination-out";
    night.scale(160 / width, 160 / height);
    night.translate(-left, -top);
    for (const actor of actors) {
      const light = actor.figure.light ?? (actor.seen.look.kind === Kind.PLAYER ? "#ffb060" : undefined);
      glow(night, ...feetOf(actor), light ? 300 + Math.sin(now / 130) * 4 : 50, "#000000", light ? "ff" : "80");
      if (light) glow(this.#pen, ...feetOf(actor), 130, light, "38");
    }
    this.#pen.drawImage(night.canvas, left, top, width, height);
  }

  /** Pollen by day, and sparks in the dark. */
  #drawMotes(terrain: Terrain, now: number): void {
    const { left, top, width, height } = this.#view;
    const wrap = (value: number, from: number, span: number) => from + ((((value - from) % span) + span) % span);
    for (let i = 0; i < 22; i++) {
      const x = wrap(chance(i, 1) * width + now / (90 + i * 4), left, width);
      const y = wrap(chance(i, 2) * height + Math.sin(now / 1400 + i) * 14, top, height);
      glow(this.#pen, x, y, 2.2 + Math.sin(now / 500 + i), terrain.dark ? "#8ee6ff" : "#fffbd0", "ee");
    }
  }
}

function sceneryIn(terrain: Terrain, left: number, top: number): Chunk["scenery"] {
  return Array.from({ length: CHUNK * CHUNK }).flatMap((_, i) => {
    const [x, y] = [left + (i % CHUNK), top + Math.floor(i / CHUNK)];
    const drawing = sceneryAt(terrain, x, y);
    return drawing ? [{ ...drawing, x, y }] : [];
  });
}
