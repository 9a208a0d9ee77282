// The live map of one world.
import { run, type Survey, wordsOf, type World } from "./api.js";
import { element, find, freshCanvas, keyedList, poll, setText, swatch } from "./page.js";

const PLAYER_COLOUR = "#f0b849";
const WALL = [66, 80, 105, 255];
const FLOOR = [24, 33, 47, 255];
const NAMES_MAX = 60;
/** By Look.kind. A mount is under its rider, and is left out. */
const KINDS = new Map([
  [1, { name: "NPCs", colour: "#5fd39a" }],
  [2, { name: "Monsters", colour: "#f2707a" }],
  [3, { name: "Loot", colour: "#e8edf5" }],
  [4, { name: "Pets", colour: "#63b3ff" }],
  [6, { name: "Portals", colour: "#b692ff" }],
  [7, { name: "Props", colour: "#8f9bb0" }],
]);
const WALLS_LAST_MS = 10_000; // A reload may change them.

const choice = find("#world", HTMLSelectElement);
const canvas = find("#map", HTMLCanvasElement);
const note = find("#map-note", HTMLElement);
const legend = find("#map-legend", HTMLElement);
let walls: { world: string; picture: OffscreenCanvas; atMs: number } | undefined;
let followed = "";

export function worldTitle(world: World): string {
  return `${world.map} #${world.id}`;
}

function pictureOf(rows: string[]): OffscreenCanvas {
  const picture = new OffscreenCanvas(rows[0]?.length ?? 1, rows.length);
  const image = new ImageData(picture.width, picture.height);
  const tiles = rows.join("");
  for (let i = 0; i < tiles.length; i++) image.data.set(tiles[i] === "#" ? WALL : FLOOR, 4 * i);
  picture.getContext("2d")?.putImageData(image, 0, 0);
  return picture;
}

function drawNames(pen: CanvasRenderingContext2D, spots: { x: number; y: number; name: string }[]): void {
  const taken: DOMRect[] = [];
  for (const { x, y, name } of spots) {
    const width = pen.measureText(name).width + 8;
    const left = Math.max(Math.min(x - width / 2, canvas.clientWidth - width), 0);
    const box = new DOMRect(left, y < 24 ? y + 8 : y - 23, width, 15);
    if (taken.some((other) => other.x < box.right && box.x < other.right && Math.abs(other.y - box.y) < 16)) continue;
    taken.push(box);
    pen.fillStyle = name === followed ? PLAYER_COLOUR : "#0b0f16c0";
    pen.fillRect(box.x, box.y, box.width, box.height);
    pen.fillStyle = name === followed ? "#0b0f16" : "#e8edf5";
    pen.fillText(name, box.x + 4, box.y + 11);
  }
}

function draw(survey: Survey, picture: OffscreenCanvas): void {
  const pen = freshCanvas(canvas);
  const tile = Math.min(canvas.clientWidth / survey.width, canvas.clientHeight / survey.height);
  const left = (canvas.clientWidth - tile * survey.width) / 2;
  const top = (canvas.clientHeight - tile * survey.height) / 2;
  const dot = (column: number, row: number, colour: string, size: number) => {
    const spot = { x: left + (column + 0.5) * tile, y: top + (row + 0.5) * tile };
    pen.beginPath();
    pen.arc(spot.x, spot.y, Math.min(Math.max(tile * size, 5 * size), 7), 0, 2 * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
    return spot;
  };
  pen.imageSmoothingEnabled = false;
  pen.drawImage(picture, left, top, picture.width * survey.scale * tile, picture.height * survey.scale * tile);
  const keys = [element("span", "", swatch(PLAYER_COLOUR), "Players")];
  for (const [kind, { name, colour }] of KINDS) {
    const members = survey.others.filter((other) => other[2] === kind);
    for (const [x, y] of members) dot(x, y, colour, 0.4);
    if (members.length) keys.push(element("span", "", swatch(colour), name));
  }
  const spots = survey.players.map(([x, y, name]) => ({ ...dot(x, y, PLAYER_COLOUR, 0.5), name }));
  drawNames(pen, [...spots.filter((spot) => spot.name === followed), ...(spots.length <= NAMES_MAX ? spots : [])]);
  const size = `${survey.width} × ${survey.height} tiles${survey.sampled ? ", a sample of the crowd" : ""}`;
  legend.replaceChildren(...keys, element("span", "aside", size));
}

const refresh = poll(250, async () => {
  const world = choice.value;
  try {
    if (!world) throw new Error("No world is open. One opens when a player logs in.");
    const known = walls?.world === world && performance.now() - walls.atMs < WALLS_LAST_MS;
    const survey = await run("map", { world, without_walls: known });
    if (survey.walls) walls = { world, picture: pictureOf(survey.walls), atMs: performance.now() };
    if (walls) draw(survey, walls.picture);
    setText(note, "");
  } catch (error) {
    freshCanvas(canvas);
    legend.replaceChildren();
    setText(note, wordsOf(error));
  }
});
choice.addEventListener("change", refresh);

const listWorlds = keyedList<World>(choice, (world) => {
  const node = new Option(worldTitle(world) + (world.table ? `, table ${world.table}` : ""), String(world.id));
  return { node, update: () => undefined };
});

/** The busiest world is shown until another is chosen. */
export function offerWorlds(worlds: World[]): void {
  const shown = worlds.find((world) => String(world.id) === choice.value);
  listWorlds(worlds);
  choice.value = String((shown ?? [...worlds].sort((a, b) => b.players - a.players)[0])?.id);
  choice.hidden = !worlds.length;
}

export function showWorld(world: number, name = ""): void {
  choice.value = String(world);
  followed = name;
  canvas.scrollIntoView({ block: "nearest", behavior: "smooth" });
  refresh();
}
