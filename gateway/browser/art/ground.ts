// Paints the ground, a square of tiles at a time: a wash of colour whose borders wander, then grass, stones and planks.
import type { Ground, Terrain } from "../terrain.js";
import { at, box, chance, clamp, line, newPen, oval, pick, shape, TILE, type Pen } from "./pen.js";

export const CHUNK = 8;
const DOTS = 24; // Of the wash, along a tile.

type Rgb = [number, number, number];
/** Each ground varies between two colours, and a higher one shades its lower neighbour. */
export const PAINTS: Record<Ground, [Rgb, Rgb, height: number]> = {
  grass: [[78, 146, 70], [138, 188, 82], 5],
  moss: [[48, 108, 70], [86, 142, 74], 6],
  snow: [[208, 224, 240], [248, 251, 255], 7],
  road: [[186, 148, 98], [214, 182, 128], 2],
  sand: [[222, 198, 140], [240, 222, 168], 1],
  field: [[122, 86, 56], [146, 106, 66], 2],
  cave: [[84, 76, 96], [118, 104, 116], 3],
  stone: [[128, 122, 116], [150, 142, 128], 3],
  planks: [[110, 74, 46], [110, 74, 46], 4],
  water: [[84, 190, 208], [34, 104, 170], 0],
  lava: [[255, 190, 60], [214, 62, 28], 0],
};

const ease = (t: number) => t * t * (3 - 2 * t);
const mix = (a: number, b: number, t: number) => a + (b - a) * t;

const LATTICE = Float32Array.from({ length: 1 << 14 }, (_, i) => chance(i, 0));
const knot = (index: number) => LATTICE[index & (LATTICE.length - 1)] as number;

function noise(x: number, y: number, salt: number): number {
  const first = Math.floor(x) + Math.floor(y) * 131 + salt * 1733;
  const across = ease(x - Math.floor(x));
  const below = mix(knot(first + 131), knot(first + 132), across);
  return mix(mix(knot(first), knot(first + 1), across), below, ease(y - Math.floor(y)));
}

/** Water runs on under a bridge. */
function washed(terrain: Terrain, x: number, y: number): Ground {
  const ground = terrain.ground(x, y);
  const wet = (step: number) => terrain.ground(x + step, y) === "water" || terrain.ground(x, y + step) === "water";
  return ground === "planks" && [-2, -1, 1, 2].some(wet) ? "water" : ground;
}

function depth(terrain: Terrain, x: number, y: number): number {
  let alike = 0;
  for (let i = 0; i < 25; i++) alike += Number(!PAINTS[washed(terrain, x + (i % 5) - 2, y + ~~(i / 5) - 2)][2]);
  return (alike / 25) ** 2;
}

function wash(terrain: Terrain, left: number, top: number): HTMLCanvasElement {
  const side = CHUNK * DOTS + 2; // A dot to spare on each side hides the seams.
  const span = CHUNK + 4;
  const tiles = Array.from({ length: span * span }, (_, i) => {
    const [x, y] = [left - 2 + (i % span), top - 2 + Math.floor(i / span)];
    const paint = PAINTS[washed(terrain, x, y)];
    return { paint, depth: paint[2] ? 0 : depth(terrain, x, y) };
  });
  const tile = (index: number) => tiles[index] as (typeof tiles)[0];
  const image = new ImageData(side, side);
  for (let i = 0; i < side * side; i++) {
    const x = left + ((i % side) - 0.5) / DOTS;
    const y = top + (Math.floor(i / side) - 0.5) / DOTS;
    const ripple = noise(x * 3.1, y * 3.1, 1) - 0.5;
    const u = x - left + 1.5 + (noise(x * 0.9, y * 0.9, 2) - 0.5) * 0.4 + ripple * 0.16;
    const v = y - top + 1.5 + (noise(x * 0.9, y * 0.9, 3) - 0.5) * 0.4 - ripple * 0.16;
    const first = ~~v * span + ~~u;
    // The four nearest tiles have a say, each by how near it is. The ground with the most wins the dot.
    const nw = tile(first), ne = tile(first + 1), sw = tile(first + span), se = tile(first + span + 1);
    const east = u - ~~u, south = v - ~~v;
    let own = nw.paint, other = own, ownShare = 1, otherShare = 0;
    if (ne.paint !== own || sw.paint !== own || se.paint !== own) {
      ownShare = 0;
      for (const { paint } of [nw, ne, sw, se]) {
        const north = mix(Number(nw.paint === paint), Number(ne.paint === paint), east);
        const share = mix(north, mix(Number(sw.paint === paint), Number(se.paint === paint), east), south);
        if (share > ownShare) [other, otherShare, own, ownShare] = [own, ownShare, paint, share];
        else if (paint !== own && share > otherShare) [other, otherShare] = [paint, share];
      }
    }
    const deep = mix(mix(nw.depth, ne.depth, east), mix(sw.depth, se.depth, east), south);
    const inland = ownShare - otherShare;
    const patch = clamp(noise(x * 0.22, y * 0.3, 4) * 0.85 + noise(x * 0.8, y * 1.1, 5) * 0.35 + ripple * 0.14 - 0.1);
    const tone = own[2] ? patch : clamp(deep + ripple * 0.12);
    const foam = own[2] ? 0 : clamp((0.3 + ripple * 0.3 - inland) * 9) * 0.65;
    const rim = own[2] < other[2] ? (own[2] ? 0.22 * clamp(1 - inland * 2.6) : 0) : 0.3 * clamp(1.3 - inland * 9);
    const light = 1 - rim + (chance(i, left + top) - 0.5) * 0.035;
    for (let c = 0; c < 3; c++) {
      const colour = mix(mix(own[0][c] as number, own[1][c] as number, tone), 245, foam) * light;
      image.data[i * 4 + c] = mix((other[0][c] as number) * 0.75, colour, clamp(0.4 + inland * 8));
    }
    image.data[i * 4 + 3] = 255;
  }
  const pen = newPen(side, side);
  pen.putImageData(image, 0, 0);
  return pen.canvas;
}

function flower(pen: Pen, x: number, y: number, colour: string): void {
  line(pen, `M${x} ${y}v4`, "#2f6e3a", 0.8);
  for (let i = 0; i < 5; i++) oval(pen, x + Math.cos(i * 1.26) * 1.4, y + Math.sin(i * 1.26) * 1.2, 1, 1, colour);
  oval(pen, x, y, 0.8, 0.8, "#f7c531");
}

function fern(pen: Pen): void {
  oval(pen, 1, 0, 8, 2.5, "#12303030");
  for (const turn of [-1.1, 1.1, -0.55, 0.55, 0])
    at(pen, 0, 0, () => shape(pen, "M0 0q-3.5-6 0-11q3.5 5 0 11z", turn ? "#2f7a42" : "#439a4a", 0), turn);
}

function stones(pen: Pen): void {
  oval(pen, 2, 1.5, 7, 2.5, "#12303030");
  shape(pen, "M-5 1l1-4 4-1 3 5zM3 2l1-3 3 1v2z", "#a8acb0", 0.7);
}

function toadstool(pen: Pen): void {
  box(pen, -1, -3, 2, 4, "#f4e6c8", 1, 0.6);
  shape(pen, "M-3.5-2.5q3.5-6 7 0z", "#dc4a48", 0.6);
  oval(pen, -0.6, -4, 0.7, 0.6, "#fff");
}

const LITTER = [fern, fern, fern, stones, toadstool];

function planks(pen: Pen, terrain: Terrain, x: number, y: number): void {
  const wet = (dx: number, dy: number) => terrain.ground(x + dx, y + dy) === "water";
  box(pen, 0, 0, 32, wet(0, 1) ? 39 : 32, "#1c2a4055");
  box(pen, 0, 0, 32, 32, "#5c3c26");
  const across = [-1, 1].some((dx) => wet(dx, 0) || (terrain.ground(x + dx, y) === "planks" && wet(dx * 2, 0)));
  for (let i = 0; i < 4; i++) {
    const colour = pick(["#b98552", "#ad7848", "#c4925c"], across ? chance(i, y) : chance(x, i));
    if (across) box(pen, 0, i * 8 + 0.5, 32, 7, colour);
    else box(pen, i * 8 + 0.5, 0, 7, 32, colour);
  }
  const rails = [wet(0, -1) && "M0 0h32", wet(0, 1) && "M0 30h32", wet(-1, 0) && "M1 0v32", wet(1, 0) && "M31 0v32"];
  for (const rail of rails) if (rail) line(pen, rail, "#8a5a34", 3, 1.4);
}

function decorate(pen: Pen, terrain: Terrain, x: number, y: number): void {
  const ground = terrain.ground(x, y);
  if (["house", "wall", "cliff"].includes(terrain.feature(x, y) ?? "")) return;
  let salt = 0;
  const roll = () => chance(x, y, salt++);
  const spot = () => 5 + roll() * 22;
  if (ground === "grass" || ground === "moss") {
    for (let i = 0; i < 4; i++) {
      const colour = pick(["#2c6a3a66", "#2c6a3a44", "#d4ee8866"], roll());
      shape(pen, `M${spot()} ${spot()}l-2.4-3.6 2.9 2 .7-4 1.2 4 2.6-2.4-1.8 4z`, colour, 0);
    }
    const blooms = terrain.feature(x, y) === "flowers" ? 6 : roll() < noise(x / 4, y / 4, 9) ** 4 ? 2 : 0;
    const colour = pick(["#fff", "#ffd9ec", "#ffe680", "#c9b8ff", "#ff8f8f"], roll());
    for (let i = 0; i < blooms; i++) flower(pen, spot(), spot(), colour);
    if (roll() < 0.07) at(pen, spot(), spot(), () => pick(LITTER, roll())(pen));
  } else if (ground === "stone") {
    for (let i = 0; i < 9; i++) {
      const [left, top] = [(i % 3) * 10.67 + ((y * 3 + ~~(i / 3)) % 2) * 5 - 2, ~~(i / 3) * 10.67];
      if (terrain.ground(x + Math.floor((left + 3 * (i % 3) + 1) / 32), y) !== "stone") continue;
      box(pen, left, top + 1.6, 9.6, 8.6, "#5e585c", 3);
      box(pen, left, top + 0.6, 9.6, 8.4, pick(["#b9b2a6", "#aaa49c", "#c6bdac", "#b2a896"], roll()), 3);
    }
  } else if (ground === "field") {
    for (let i = 0; i < 8; i++) {
      const foot = `M${(i % 4) * 8 + 3 + roll() * 2} ${~~(i / 4) * 16 + 14}`;
      line(pen, `${foot}l-2-7m2 7v-9m0 9l2-7`, "#b89a3c", 0.9);
      line(pen, `${foot}m-2-7l-.6-2m2.6 0v-3m2 5l.6-2`, "#f2d166", 2);
    }
  } else if (ground === "water") {
    if (roll() < 0.07) shape(pen, `M${spot() / 2 + 8} 16l4-2a5 3.4 0 1 0 .4 3z`, "#5fb565", 0.6);
  } else if (ground === "planks") {
    planks(pen, terrain, x, y);
  } else if (ground !== "lava") {
    for (let i = 0; i < 3; i++) {
      const [left, top, size] = [spot(), spot(), roll() * 1.9];
      oval(pen, left, top + 0.7, size * 1.3, size, "#3a281c30");
      oval(pen, left, top, size * 1.2, size * 0.8, "#ffffff38");
    }
    if (ground === "cave" && roll() < 0.2) line(pen, `M${spot()} ${spot()}l4 2 2 4m-2-4l5-1`, "#2a223866", 0.8);
  }
}

function shade(pen: Pen, terrain: Terrain, x: number, y: number): void {
  const feature = terrain.feature(x, y);
  if (feature === "tree" || feature === "pine") oval(pen, 21, 25, 23, 12, "#12303040");
  else if (feature === "house" && terrain.feature(x, y - 1) === "house") box(pen, 8, 6, 32, 32, "#12203040");
  else if (feature === "wall" || feature === "cliff") box(pen, 4, 6, 32, 32, "#12182c48");
  else if (feature === "rock" || feature === "bush") oval(pen, 18, 25, 15, 6, "#12303040");
}

/** `left` and `top` are in tiles, and `scale` is in pixels to a unit. */
export function paintChunk(terrain: Terrain, left: number, top: number, scale: number): HTMLCanvasElement {
  const side = CHUNK * TILE;
  const pen = newPen(Math.round(side * scale), Math.round(side * scale));
  pen.scale(scale, scale);
  pen.drawImage(wash(terrain, left, top), 1, 1, CHUNK * DOTS, CHUNK * DOTS, 0, 0, side, side);
  for (const layer of [decorate, shade])
    for (let y = -1; y <= CHUNK; y++)
      for (let x = -1; x <= CHUNK; x++) at(pen, x * TILE, y * TILE, () => layer(pen, terrain, left + x, top + y));
  return pen.canvas;
}
