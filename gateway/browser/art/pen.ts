// What all the art is drawn with. A tile is 32 units wide, and a thing's origin is where it touches the ground.
export type Pen = CanvasRenderingContext2D;

export const TILE = 32;
export const INK = "#241a2b";

/** The same number from 0 to 1 for the same arguments. */
export function chance(x: number, y: number, salt = 0): number {
  let mixed = Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1) ^ Math.imul(salt + 1, 0x61c88647);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
}

export const seedOf = (text: string) => Array.from(text).reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) | 0, 7);
export const pick = <T>(list: readonly T[], roll: number) => list[Math.floor(roll * list.length)] as T;
export const clamp = (value: number, low = 0, high = 1) => Math.min(high, Math.max(low, value));

/** The first row whose pattern is in a game's word for something. */
export const named = <T>(table: readonly (readonly [RegExp, T])[], word: string) =>
  table.find(([pattern]) => pattern.test(word.toLowerCase()))?.[1];

export function newPen(width: number, height: number): Pen {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  return Object.assign(canvas.getContext("2d") as Pen, { lineJoin: "round", lineCap: "round" });
}

function paint(pen: Pen, path: Path2D, fill: string, outline: number): void {
  if (outline) {
    pen.strokeStyle = INK;
    pen.lineWidth = outline;
    pen.stroke(path);
  }
  pen.fillStyle = fill;
  pen.fill(path);
}

/** `path` is as in SVG. */
export function shape(pen: Pen, path: string, fill: string, outline = 1.8): void {
  paint(pen, new Path2D(path), fill, outline);
}

export function oval(pen: Pen, x: number, y: number, rx: number, ry: number, fill: string, outline = 0): void {
  const path = new Path2D();
  path.ellipse(x, y, rx, ry, 0, 0, 7);
  paint(pen, path, fill, outline);
}

export function box(pen: Pen, x: number, y: number, w: number, h: number, fill: string, round = 0, outline = 0): void {
  const path = new Path2D();
  path.roundRect(x, y, w, h, round);
  paint(pen, path, fill, outline);
}

export function line(pen: Pen, path: string, colour: string, width = 1, outline = 0): void {
  if (outline) line(pen, path, INK, width + outline);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke(new Path2D(path));
}

/** A circle that lies on the ground. */
export function hoop(pen: Pen, radius: number, colour: string, width: number): void {
  const half = (span: number) => `a${radius} ${radius * 0.6} 0 0 0 ${span} 0`;
  line(pen, `M${-radius} 0${half(2 * radius)}${half(-2 * radius)}`, colour, width);
}

/** `colour` is #rrggbb. */
export function glow(pen: Pen, x: number, y: number, radius: number, colour: string, alpha = "aa"): void {
  const fading = pen.createRadialGradient(x, y, 0, x, y, radius);
  fading.addColorStop(0, colour + alpha);
  fading.addColorStop(1, `${colour}00`);
  pen.fillStyle = fading;
  pen.fillRect(x - radius, y - radius, radius * 2, radius * 2);
}

export function label(pen: Pen, text: string, x: number, y: number, size: number, colour: string): void {
  pen.font = `700 ${size}px system-ui, sans-serif`;
  pen.textAlign = "center";
  pen.strokeStyle = INK;
  pen.lineWidth = size / 3.6;
  pen.strokeText(text, x, y);
  pen.fillStyle = colour;
  pen.fillText(text, x, y);
}

/** Draws with the origin moved, turned and scaled. */
export function at(pen: Pen, x: number, y: number, draw: () => void, turn = 0, scale = 1): void {
  pen.save();
  pen.translate(x, y);
  pen.rotate(turn);
  pen.scale(scale, scale);
  draw();
  pen.restore();
}
