// A map as it is drawn: what each tile's ground is, and what stands on it, told from the classes of its tiles.
import { Code, RequestError, type Client } from "@gatehold/client";
import { chance, named } from "./art/pen.js";

export type Ground = "grass" | "moss" | "road" | "sand" | "snow" | "field" | "cave" | "stone" | "planks" | Liquid;
type Liquid = "water" | "lava";
export type Feature = "tree" | "pine" | "bush" | "rock" | "fence" | "wall" | "cliff" | "house" | "flowers" | "crystal";

const GROUNDS: [RegExp, Ground][] = [
  [/bridge|plank|wood(?!s)|dock|deck/, "planks"],
  [/water|river|lake|sea|pond|ocean/, "water"],
  [/lava|magma/, "lava"],
  [/road|path|dirt|trail|mud/, "road"],
  [/sand|beach|desert|shore/, "sand"],
  [/snow|ice/, "snow"],
  [/field|farm|crop|wheat/, "field"],
  [/cave|gravel/, "cave"],
  [/stone|cobble|pav|plaza|square|floor/, "stone"],
  [/moss|swamp|marsh|forest|woods/, "moss"],
  [/grass|meadow|flower/, "grass"],
];
const FEATURES: [RegExp, Feature][] = [
  [/house|roof|building|hut|door/, "house"],
  [/pine|fir\b/, "pine"],
  [/tree|forest|woods/, "tree"],
  [/bush|hedge|shrub/, "bush"],
  [/cliff|mountain|cave/, "cliff"],
  [/rock|boulder/, "rock"],
  [/crystal/, "crystal"],
  [/fence/, "fence"],
  [/wall|pillar/, "wall"],
];

export class Terrain {
  /** Underground: lit only around the living. */
  readonly dark: boolean;
  readonly #grounds: (Ground | undefined)[];
  readonly #features: (Feature | undefined)[];
  readonly #usual: Ground;

  /** `tiles` is as in the message Terrain, inflated. */
  constructor(
    readonly map: string,
    readonly title: string,
    readonly width: number,
    readonly height: number,
    readonly classes: string[],
    readonly tiles: Uint8Array,
  ) {
    this.#features = classes.map((name) => named(FEATURES, name));
    this.#grounds = classes.map((name) => named(GROUNDS, name));
    const open = classes.map(() => 0);
    for (const tile of tiles) if (!(tile & 1)) open[tile >> 1] = (open[tile >> 1] ?? 0) + 1;
    const commonest = this.#grounds[open.indexOf(Math.max(...open))];
    this.dark = commonest === "cave" || /cave|dungeon|crypt|tomb|barrow/i.test(map);
    this.#usual = commonest ?? (this.dark ? "cave" : "grass");
  }

  inside(x: number, y: number): boolean {
    return x >= 0 && y >= 0 && x < this.width && y < this.height;
  }

  isOpen(x: number, y: number): boolean {
    return !(this.#tile(x, y) & 1);
  }

  is(word: string, x: number, y: number): boolean {
    return this.classes[this.#tile(x, y) >> 1]?.toLowerCase().includes(word) ?? false;
  }

  /** Whether this is the bottom left of 2 x 2 tiles of water with open ground all round. */
  hasWell(x: number, y: number): boolean {
    const fits = (_: unknown, i: number) => {
      const [left, top] = [x - 1 + (i % 4), y - 2 + (i >> 2)];
      return [5, 6, 9, 10].includes(i) ? this.ground(left, top) === "water" : this.isOpen(left, top);
    };
    return this.ground(x, y) === "water" && Array.from({ length: 16 }).every(fits);
  }

  ground(x: number, y: number): Ground {
    return this.#grounds[this.#tile(x, y) >> 1] ?? this.#usual;
  }

  /** Whatever blocks the way can be seen, beyond the edge of the map too. */
  feature(x: number, y: number): Feature | undefined {
    if (!this.inside(x, y)) return this.dark ? "cliff" : chance(x, y) < 0.6 ? "pine" : "tree";
    const kind = this.#tile(x, y) >> 1;
    if (this.isOpen(x, y)) return this.is("flower", x, y) ? "flowers" : undefined;
    const known = this.#features[kind];
    if (known === "wall" && this.#features[this.#tile(x, y - 1) >> 1] === "house") return "house"; // Under a roof.
    if (known) return this.dark && (known === "wall" || known === "rock") && !this.#alone(x, y) ? "cliff" : known;
    if (this.#grounds[kind] === "water" || this.#grounds[kind] === "lava") return undefined;
    if (this.#alone(x, y)) return this.#usual === "grass" ? "tree" : "rock";
    return this.dark ? "cliff" : "wall";
  }

  #tile(x: number, y: number): number {
    return this.inside(x, y) ? (this.tiles[y * this.width + x] ?? 1) : 1;
  }

  #alone(x: number, y: number): boolean {
    return this.isOpen(x - 1, y) && this.isOpen(x + 1, y) && this.isOpen(x, y - 1) && this.isOpen(x, y + 1);
  }
}

export async function fetchTerrain(client: Client): Promise<Terrain> {
  const parts: ArrayBuffer[] = [];
  for (let firstRow = 0, map; ; ) {
    const reply = await insist(() => client.request("GetTerrain", { firstRow }));
    if (reply?.$typeName !== "gh.Terrain" || reply.map !== (map ??= reply.map)) throw new Error("The map changed.");
    const inflated = new Blob([reply.tiles.slice()]).stream().pipeThrough(new DecompressionStream("deflate"));
    parts.push(await new Response(inflated).arrayBuffer());
    firstRow += reply.rows;
    if (firstRow < reply.height) continue;
    const tiles = new Uint8Array(await new Blob(parts).arrayBuffer());
    return new Terrain(map, reply.title || map, reply.width, reply.height, reply.classes, tiles);
  }
}

/** Asks again for as long as the answer is RETRY. */
export async function insist<T>(ask: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof RequestError) || error.code !== Code.RETRY) throw error;
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
  }
}
