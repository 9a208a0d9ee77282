// The entities that the player sees. After each Tick they equal the server's view.
import { create, equals } from "@bufbuild/protobuf";
import { LookSchema, type Entity, type Look, type Tick } from "../generated/all.js";

/** Stays the same object from "appeared" to "vanished", so it can key a Map of sprites. */
export interface Seen {
  readonly uid: bigint;
  x: number;
  y: number;
  look: Look;
}

export type Change = "appeared" | "moved" | "changed" | "vanished";

const handleOf = (uid: bigint) => Number(uid >> 32n);

export class View implements Iterable<Seen> {
  readonly #byHandle = new Map<number, Seen>();
  readonly #tell: (change: Change, entity: Seen) => void;

  constructor(tell: (change: Change, entity: Seen) => void) {
    this.#tell = tell;
  }

  [Symbol.iterator](): Iterator<Seen> {
    return this.#byHandle.values();
  }

  find(uid: bigint): Seen | undefined {
    const entity = this.#byHandle.get(handleOf(uid));
    return entity?.uid === uid ? entity : undefined;
  }

  apply(tick: Tick): void {
    const staying = new Set(tick.appeared.map((entity) => this.find(entity.uid)));
    for (const handle of tick.vanished) if (!staying.has(this.#byHandle.get(handle))) this.#remove(handle);
    for (const entity of tick.appeared) this.#appear(entity);
    for (let i = 0; i + 3 <= tick.steps.length; i += 3) {
      const [handle, x, y] = tick.steps.slice(i, i + 3) as [number, number, number];
      const entity = this.#byHandle.get(handle);
      if (entity) this.#move(entity, x, y);
    }
  }

  clear(): void {
    for (const handle of this.#byHandle.keys()) this.#remove(handle);
  }

  #remove(handle: number): void {
    const entity = this.#byHandle.get(handle);
    this.#byHandle.delete(handle);
    if (entity) this.#tell("vanished", entity);
  }

  #move(entity: Seen, x: number, y: number): void {
    if (entity.x === x && entity.y === y) return;
    entity.x = x;
    entity.y = y;
    this.#tell("moved", entity);
  }

  #appear({ uid, x, y, look = create(LookSchema) }: Entity): void {
    const known = this.find(uid);
    if (!known) {
      const entity = { uid, x, y, look };
      this.#remove(handleOf(uid));
      this.#byHandle.set(handleOf(uid), entity);
      this.#tell("appeared", entity);
      return;
    }
    this.#move(known, x, y);
    if (equals(LookSchema, known.look, look)) return;
    known.look = look;
    this.#tell("changed", known);
  }
}
