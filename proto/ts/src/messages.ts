// The messages of the protocol by name and by id, and the frames that carry them.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { DescFile, DescMessage, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import * as protocol from "../generated/all.js";

type Protocol = typeof protocol;
type Schemas = {
  [K in keyof Protocol as K extends `${infer N}Schema` ? N : never]: Extract<Protocol[K], DescMessage>;
};
export type Name = { [N in keyof Schemas]: [Schemas[N]] extends [never] ? never : N }[keyof Schemas];
export type Messages = { [N in Name]: MessageShape<Schemas[N]> };
export type Fields<N extends Name> = MessageInitShape<Schemas[N]>;
/** Any message. Its `$typeName`, such as "gh.Pong", tells which. */
export type AnyMessage = Messages[Name];

export interface Frame {
  seq: number;
  /** Undefined if its id is unknown. */
  message: AnyMessage | undefined;
}

export const HEADER_SIZE = 12;
const SERVER_FRAME_MAX = 2 << 20;

const types = new Map<number, DescMessage>();
const ids = new Map<string, [number, DescMessage]>();
const files = Object.values<object>(protocol).filter((part): part is DescFile => "edition" in part);
for (const value of files.flatMap((file) => file.enums).flatMap((list) => list.values)) {
  // ID_FOO_BAR goes with the message FooBar.
  const matches = (type: DescMessage) => `ID${type.name.toUpperCase()}` === value.name.replaceAll("_", "");
  const type = files.flatMap((file) => file.messages).find(matches);
  if (!type) continue;
  types.set(value.number, type);
  ids.set(type.name, [value.number, type]);
}

export function encodeFrame<N extends Name>(name: N, fields: Fields<N>, seq: number): Uint8Array {
  const [id, type] = ids.get(name) ?? [];
  if (!id || !type) throw new TypeError(`${name} is not a message that can be sent`);
  const body = toBinary(type, create(type, fields));
  const frame = new Uint8Array(HEADER_SIZE + body.length);
  const header = new DataView(frame.buffer);
  [body.length, id, seq].forEach((word, index) => header.setUint32(index * 4, word, true));
  frame.set(body, HEADER_SIZE);
  return frame;
}

/** Cuts one connection's bytes into frames, however they arrive. */
export class FrameReader {
  #rest: Uint8Array = new Uint8Array();

  add(bytes: Uint8Array): void {
    const joined = new Uint8Array(this.#rest.length + bytes.length);
    joined.set(this.#rest);
    joined.set(bytes, this.#rest.length);
    this.#rest = joined;
  }

  /** The next whole frame, "malformed", or undefined until more has come. */
  take(): Frame | "malformed" | undefined {
    if (this.#rest.length < HEADER_SIZE) return undefined;
    const header = new DataView(this.#rest.buffer, this.#rest.byteOffset);
    const size = header.getUint32(0, true);
    if (size > SERVER_FRAME_MAX) return "malformed";
    if (this.#rest.length < HEADER_SIZE + size) return undefined;
    const type = types.get(header.getUint32(4, true));
    const body = this.#rest.subarray(HEADER_SIZE, HEADER_SIZE + size);
    this.#rest = this.#rest.subarray(HEADER_SIZE + size);
    try {
      return { seq: header.getUint32(8, true), message: type && (fromBinary(type, body) as AnyMessage) };
    } catch {
      return "malformed";
    }
  }
}
