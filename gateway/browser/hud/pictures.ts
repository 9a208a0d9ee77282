// The two small canvases: the minimap and the portrait.
import { Kind } from "@gatehold/client";
import { PAINTS } from "../art/ground.js";
import { at, label, oval, type Pen } from "../art/pen.js";
import type { Stage } from "../stage.js";
import type { Feature } from "../terrain.js";

const RADIUS_TILES = 20;
const FEATURES: Partial<Record<Feature, string>> = {
  tree: "#256040",
  pine: "#1c5040",
  bush: "#35823f",
  house: "#c8563c",
};
const DOTS: Partial<Record<Kind, string>> = {
  [Kind.PLAYER]: "#58c0ff",
  [Kind.NPC]: "#ffe28a",
  [Kind.MONSTER]: "#ff5a4c",
  [Kind.PORTAL]: "#c8a0ff",
};

export function drawMinimap(canvas: HTMLCanvasElement, stage: Stage): void {
  const { terrain, self } = stage;
  if (!terrain || !self) return;
  const pen = canvas.getContext("2d") as Pen;
  const size = Math.ceil(canvas.width / 2 / RADIUS_TILES);
  pen.reset();
  pen.setTransform(size, 0, 0, size, canvas.width / 2 - self.seen.x * size, canvas.height / 2 - self.seen.y * size);
  for (let y = self.seen.y - RADIUS_TILES; y <= self.seen.y + RADIUS_TILES; y++) {
    for (let x = self.seen.x - RADIUS_TILES; x <= self.seen.x + RADIUS_TILES; x++) {
      if (!terrain.inside(x, y)) continue;
      const feature = terrain.isOpen(x, y) ? undefined : terrain.feature(x, y);
      pen.fillStyle = feature ? (FEATURES[feature] ?? "#3c384c") : `rgb(${PAINTS[terrain.ground(x, y)][1].join()})`;
      pen.fillRect(x, y, 1, 1);
    }
  }
  for (const { seen } of stage.actors.values()) {
    const [colour, mark] = [DOTS[seen.look.kind], stage.markOf(seen)];
    if (mark) label(pen, mark, seen.x + 0.5, seen.y + 2.5, 6, "#ffd23c");
    else if (colour) oval(pen, seen.x + 0.5, seen.y + 0.5, 0.8, 0.8, colour, 0.5);
  }
  oval(pen, self.x + 0.5, self.y + 0.5, 1.2, 1.2, "#fff", 0.8);
}

export function drawPortrait(canvas: HTMLCanvasElement, { self }: Stage): void {
  const pen = canvas.getContext("2d") as Pen;
  const pose = { seconds: performance.now() / 1000, stride: 0, strike: 0, away: false };
  pen.reset();
  pen.lineJoin = "round";
  at(pen, canvas.width / 2, canvas.height * 1.28, () => self?.figure.draw(pen, pose), 0, canvas.width / 31);
}
