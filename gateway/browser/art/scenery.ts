// What stands on blocked tiles: trees, rocks, walls and houses. A drawing's origin is its first tile's top left.
import type { Feature, Terrain } from "../terrain.js";
import { at, box, chance, line, oval, pick, shape, TILE, type Pen } from "./pen.js";

export interface Drawing {
  /** Drawings with one key look the same, so each is made once. */
  key: string;
  /** Its tiles. It may reach MARGIN beyond them, and twice that upwards. */
  width: number;
  height: number;
  draw: (pen: Pen) => void;
}

export const MARGIN = 24;
export const HOUSE_MAX = 12;

const LEAVES = [
  ["#1f5a3c", "#35823f", "#58a848", "#9bd262"],
  ["#1d5240", "#2c7647", "#489a50", "#82c468"],
  ["#2d6034", "#4f8f38", "#7bb444", "#bcdc6a"],
  ["#1f5a3c", "#35823f", "#58a848", "#9bd262"],
  ["#1d5240", "#2c7647", "#489a50", "#82c468"],
  ["#8a4426", "#c86e2c", "#e89c3a", "#fbd06a"],
];

function foliage(pen: Pen, radius: number, variant: number): void {
  const colours = LEAVES[variant % LEAVES.length] ?? [];
  ["#16332c", ...colours].forEach((colour, layer) => {
    const reach = radius * ([0.62, 0.62, 0.52, 0.36, 0.26][layer] ?? 0);
    const lift = Math.max(0, layer - 1) * radius * 0.13;
    for (let i = 0; i < 10; i++) {
      const roll = chance(i, variant, Math.max(layer, 1));
      const size = radius * (layer === 4 ? 0.05 + roll * 0.09 : 0.38 - Math.max(layer, 1) * 0.04 + roll * 0.12);
      const [x, y] = i ? [Math.cos(i * 0.7 + roll * 0.4) * reach, Math.sin(i * 0.7) * reach * 0.85] : [0, 0];
      const grown = (i || layer === 4 ? size : reach) + (layer ? 0 : 1);
      oval(pen, x - lift * 0.6, y - lift, grown, grown * 0.92, colour);
    }
  });
}

function tree(pen: Pen, variant: number): void {
  shape(pen, "M9 27q4-3 4-22h7q0 19 4 22q-4 1-6-1q-3 3-9 1z", "#7a5234");
  shape(pen, "M13 5h7l.6 13q-4 0-8-2z", "#4e3426", 0);
  at(pen, 16, -7, () => foliage(pen, 23 + (variant % 3), variant));
}

function pine(pen: Pen, variant: number): void {
  box(pen, 13, 14, 6, 13, "#5e402c", 2, 1.8);
  for (let tier = 0; tier < 4; tier++) {
    const bough = () => {
      shape(pen, "M0-24Q7-9 19 0q-5 3-9 0q-4 5-10 2q-6 3-10-2q-4 3-9 0Q-7-9 0-24z", "#1c5448");
      shape(pen, "M0-24Q1-9 3 0q-8 3-13-2q-4 3-8 1Q-7-9 0-24z", variant % 2 ? "#33805a" : "#2c7458", 0);
      shape(pen, "M-2-18Q-5-8-6-3l-3-2-5 2Q-6-10-2-18z", "#5aa868", 0);
    };
    at(pen, 16, 18 - tier * (10 + (variant % 3)), bough, 0, 1.05 - tier * 0.19);
  }
}

function rock(pen: Pen, variant: number): void {
  shape(pen, `M2 24l2-12 9-${6 + (variant % 4)} 11 3 6 ${10 + (variant % 4)}-2 8-14 2z`, "#77788a");
  shape(pen, `M4 12l9-${6 + (variant % 4)} 11 3-3 9-11 2z`, "#b0b0ba", 0);
  shape(pen, "M2 24l2-12 6 5 3 11z", "#9192a0", 0);
  if (variant % 2) oval(pen, 26, 27, 4, 3, "#9192a0", 1.6);
}

function crystal(pen: Pen): void {
  for (const [x, turn, size] of [[9, -0.5, 0.7], [23, 0.45, 0.8], [16, 0, 1.1]] as const) {
    const spike = () => {
      shape(pen, "M-4 0l-1-20 5-8 5 8-1 20z", "#4aa8e8");
      shape(pen, "M-4 0l-1-20 5-8v28z", "#b0f0ff", 0);
    };
    at(pen, x, 27, spike, turn, size);
  }
}

/** `joins` has a bit for each like neighbour: 1 north, 2 east, 4 south, 8 west. */
function fence(pen: Pen, _: number, joins: number): void {
  if (joins & 1) line(pen, "M16-12V12", "#a87848", 2.6, 1.6);
  for (const y of [13, 20]) if (joins & 8) line(pen, `M-13 ${y}H16`, "#b98a56", 2.6, 1.6);
  shape(pen, "M13 26V9l3-3 3 3v17z", "#cfa268");
}

function wall(pen: Pen, variant: number, joins: number): void {
  box(pen, -0.3, -14.3, 32.6, 32.6, "#8c8a98");
  for (let i = 0; i < 4; i++) {
    const colour = pick(["#a8a6ae", "#9e9ca8", "#b0acb0"], chance(i, variant));
    box(pen, (i % 2) * 16 + 0.6, (i >> 1) * 16 - 13.4, 14.8, 14.8, colour, 2);
  }
  if (!(joins & 4)) {
    box(pen, -0.3, 12, 32.6, 20, "#4c4a5c");
    for (let i = 0; i < 9; i++) {
      const left = (i % 3) * 10.7 + (~~(i / 3) % 2) * 4;
      box(pen, left, 13.5 + ~~(i / 3) * 6, Math.min(9.8, 32 - left), 5, i < 6 ? "#7c7a8a" : "#66647a", 1);
    }
  }
  const foot = joins & 4 ? 18 : 12;
  pen.lineCap = "butt";
  ["M-.3-14h32.6", `M32-14.3V${foot}`, "M-.3 12h32.6", `M0-14.3V${foot}`].forEach((edge, side) => {
    if (!(joins & (1 << side))) line(pen, edge, "#d0ccc8", 1.8, 1.2);
  });
}

/** A dark mass, with boulders wherever it meets the open. */
function cliff(pen: Pen, variant: number, joins: number): void {
  const boulder = (x: number, y: number, tall: number) => {
    const roll = chance(x, y, variant);
    const [wide, foot] = [6.5 + roll * 3, tall + roll * 4];
    const top = `M${x - wide} ${y}l3-6 ${wide}-2 ${wide - 3} 6`;
    shape(pen, `${top}l1 ${foot}-5 4h${7 - 2 * wide}l-4-4z`, roll < 0.5 ? "#5e5672" : "#544c68", 1.4);
    shape(pen, `${top}l-5 5h${8 - 2 * wide}z`, roll < 0.5 ? "#9488a4" : "#847a98", 0);
  };
  box(pen, -0.3, -14.3, 32.6, joins & 4 ? 32.6 : 40, "#302a42");
  for (let i = 0; i < 3; i++)
    shape(pen, `M${chance(i, variant) * 20} ${i * 10 - 8}l4-3 6 1 2 4-7 3z`, i % 2 ? "#3a3450" : "#282238", 0);
  for (const x of joins & 1 ? [] : [7, 24]) boulder(x, -10, 3);
  for (const y of [-6, 5, 15]) {
    if (!(joins & 2)) boulder(28, y, 8);
    if (!(joins & 8)) boulder(4, y, 8);
  }
  for (const x of joins & 4 ? [] : [5, 27, 16]) boulder(x, x === 16 ? 15 : 11, x === 16 ? 12 : 17);
}

function windowAt(pen: Pen, x: number, y: number, shutter: string): void {
  box(pen, x - 9, y, 18, 12, shutter, 1, 1.4);
  box(pen, x - 5, y, 10, 12, "#ffe08a", 1, 1.4);
  line(pen, `M${x} ${y}v12m-5-6h10`, "#6a452c", 1);
  box(pen, x - 7, y + 12, 14, 3, "#6a452c", 1, 1);
  for (let i = 0; i < 4; i++) oval(pen, x - 5 + i * 3.4, y + 11.5, 1.7, 1.5, i % 2 ? "#ff7a8a" : "#58a848");
}

function house(pen: Pen, tilesWide: number, tilesHigh: number, door: number, variant: number): void {
  const [w, h] = [tilesWide * TILE, tilesHigh * TILE];
  const eaves = h - (tilesHigh > 3 ? 70 : tilesHigh > 1 ? 42 : 32);
  const [dark, ...shingles] = pick([
    ["#7c2e2a", "#c8563c", "#d66846", "#ba4c38"],
    ["#2a3c64", "#4a72a8", "#5882b6", "#42669a"],
    ["#7a5426", "#d4a44c", "#e0b45c", "#c69642"],
    ["#24504c", "#3e8a7a", "#4c9a86", "#387c70"],
  ] as const, (variant % 4) / 4);
  box(pen, 1, eaves, w - 2, h - eaves - 1, "#f2e2c0", 1, 2);
  box(pen, 1, h - 9, w - 2, 8, "#77727c");
  for (let x = 2; x < w - 8; x += 10) box(pen, x, h - 8, 8.6, 6, "#a8a2a2", 2);
  for (let i = 0; i <= tilesWide; i++) box(pen, 1 + (i * (w - 6)) / tilesWide, eaves, 4, h - eaves - 9, "#74492e");
  if (tilesHigh > 3) box(pen, -1, h - 39, w + 2, 4, "#74492e", 1, 1.2);
  for (let i = 0; i < tilesWide; i++) {
    const x = 3 + ((i + 0.5) * (w - 6)) / tilesWide;
    if (tilesHigh > 3) windowAt(pen, x, h - 59, shingles[0]);
    if (i !== door) {
      windowAt(pen, x, h - 29, shingles[0]);
      continue;
    }
    shape(pen, `M${x - 9} ${h - 2}v-19a9 9 0 0 1 18 0v19z`, "#8a5630");
    line(pen, `M${x - 3} ${h - 3}v-26m6 0v26`, "#5e3820", 0.8);
    oval(pen, x + 5.5, h - 14, 1.3, 1.3, "#ffd45e");
    box(pen, x - 12, h - 2, 24, 4, "#b8b2ac", 1.5, 1.4);
  }
  box(pen, 1, eaves, w - 2, 8, "#3a203040");
  const hip = Math.min(16, w / 4);
  const roof = `M-6 ${eaves + 3}L${hip - 4}-16H${w - hip + 4}L${w + 6} ${eaves + 3}z`;
  shape(pen, roof, dark, 2.4);
  pen.save();
  pen.clip(new Path2D(roof));
  for (let row = 0, y = eaves - 7; y > -26; row++, y -= 8) {
    for (let x = -12 + (row % 2) * 5; x < w + 8; x += 10) {
      box(pen, x, y + 1.4, 10, 9, dark, 3);
      box(pen, x + 0.4, y, 9.2, 9, pick(shingles, chance(x, row)), 3);
    }
    box(pen, -8, -16, w + 16, y + 16, "#fff2d008");
  }
  shape(pen, `M${w - hip + 4}-16L${w - hip - 2} ${eaves + 3}H${w + 6}z`, "#20102840", 0);
  shape(pen, `M${hip - 4}-16L${hip + 2} ${eaves + 3}H-6z`, "#fff2d030", 0);
  pen.restore();
  line(pen, `M${hip - 4}-16H${w - hip + 4}`, shingles[1], 4, 2);
  if (tilesWide > 2 && tilesHigh > 2) {
    const x = 3 + ((door + 0.5) * (w - 6)) / tilesWide;
    shape(pen, `M${x - 17} ${eaves + 4}v-10l17-18 17 18v10z`, "#f2e2c0");
    line(pen, `M${x - 21} ${eaves - 3}l21-22 21 22`, shingles[1], 4.5, 2);
    oval(pen, x, eaves - 7, 4.5, 4.5, "#ffe08a", 2.4);
  }
  box(pen, w * 0.72 - 6, -26, 12, 22, "#98909a", 1, 1.8);
  box(pen, w * 0.72 - 8, -28, 16, 5, "#bdb6b8", 1, 1.8);
}

function well(pen: Pen): void {
  box(pen, -6, -3, 76, 73, "#8e8880", 20, 1.2);
  for (let i = 0; i < 18; i++)
    at(pen, 32, 34, () => box(pen, 25, -5, 10.5, 10, i % 3 ? "#b9b2a6" : "#c6bdac", 3), (i * Math.PI) / 9);
  oval(pen, 35, 46, 27, 16, "#12203050");
  shape(pen, "M8 30v13a24 14 0 0 0 48 0V30z", "#7c7a8a");
  line(pen, "M8 37a24 14 0 0 0 48 0M16 41v6m11-3v6m12-6v6m10-10v6M21 50v5m12-4v6m11-8v6", "#4c4a5c", 1);
  oval(pen, 32, 30, 24, 14, "#c4c0c0", 1.8);
  oval(pen, 32, 30, 17, 9, "#3c3a50", 1.4);
  oval(pen, 32, 32.5, 14.5, 6.5, "#48a8d0");
  line(pen, "M11 31V0M53 31V0M11 10h42", "#8a5a34", 4, 1.8);
  line(pen, "M32 10v10", "#e8d4a0", 1.2, 1);
  shape(pen, "M27 20h10l-1.5 8h-7z", "#b98552");
  shape(pen, "M2 4l7-20h46l7 20z", "#c8563c");
  line(pen, "M5-3h54M7-10h50M14-3v7m12-7v7m12-7v7m12-7v7M20-10v7m12-7v7m12-7v7", "#7c2e2a", 1);
}

const SMALL: Partial<Record<Feature, (pen: Pen, variant: number, joins: number) => void>> = {
  tree,
  pine,
  rock,
  crystal,
  fence,
  wall,
  cliff,
  bush: (pen, variant) => at(pen, 16, 16, () => foliage(pen, 15, variant % 3)),
};

/** A house is a rectangle of tiles, drawn from the one at its bottom left. */
function houseAt(terrain: Terrain, x: number, y: number): Drawing | undefined {
  const is = (dx: number, dy: number) => terrain.feature(x + dx, y + dy) === "house";
  // How many tiles rise from a tile of the front; 0 for one that is not at the front.
  const rise = (dx: number) => {
    let below = 0;
    let height = 0;
    while (is(dx, below + 1)) below++;
    while (below % HOUSE_MAX === 0 && height < HOUSE_MAX && is(dx, -height)) height++;
    return height;
  };
  const height = rise(0);
  let [before, width] = [0, 1];
  while (height && rise(-before - 1) === height) before++;
  if (!height || before % HOUSE_MAX) return undefined;
  while (width < HOUSE_MAX && rise(width) === height) width++;
  const variant = Math.floor(chance(x, y) * 4);
  const door = Array.from({ length: width }, (_, i) => i).find((i) => terrain.is("door", x + i, y)) ?? width >> 1;
  const key = `house ${width} ${height} ${door} ${variant}`;
  return { key, width, height, draw: (pen) => house(pen, width, height, door, variant) };
}

export function sceneryAt(terrain: Terrain, x: number, y: number): Drawing | undefined {
  const feature = terrain.feature(x, y);
  if (terrain.hasWell(x, y)) return { key: "well", width: 2, height: 2, draw: well };
  if (feature === "house") return houseAt(terrain, x, y);
  const draw = feature && SMALL[feature];
  if (!draw) return undefined;
  const variant = Math.floor(chance(x, y, 7) * 11);
  const like = (dx: number, dy: number) => Number(terrain.feature(x + dx, y + dy) === feature);
  const joined = feature === "wall" || feature === "cliff" || feature === "fence";
  const joins = joined ? like(0, -1) + like(1, 0) * 2 + like(0, 1) * 4 + like(-1, 0) * 8 : 0;
  return { key: `${feature} ${variant} ${joins}`, width: 1, height: 1, draw: (pen) => draw(pen, variant, joins) };
}
