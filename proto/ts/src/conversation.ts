// A client's side of the protocol, over one connection after another: the Login, the numbering of requests, what
// became of each, and the view. Bytes come in and events go out; it owns no socket and no clock.
import { Code, type Welcome } from "../generated/all.js";
import { encodeFrame, FrameReader, HEADER_SIZE } from "./messages.js";
import type { AnyMessage, Fields, Frame, Messages, Name } from "./messages.js";
import { View, type Change, type Seen } from "./view.js";

export interface Credentials {
  guest?: boolean;
  account?: string;
  password?: string;
  /** Registers the account first. */
  create?: boolean;
  /** From `Client.token`. */
  token?: string;
  /** From the studio's identity provider. */
  jwt?: string;
  /** The guest of `token` becomes the account of `account` and `password`, or of `jwt`. */
  upgrade?: boolean;
  newPassword?: string;
  clientVersion?: number;
  map?: string;
  tableId?: number;
}

/** Why a connection ended. `code` is NONE unless the server said. */
export interface Farewell {
  code: Code;
  reason: string;
}

/** Every message from the server under its name, the changes of the view, and the ends of connections. */
export type Events = Messages & Record<Change, Seen> & Record<"disconnected" | "ended", Farewell>;

/**
 * "refused": the server said no, and `code` says why.
 * "voided": it changed nothing of value and never will, so it is safe to send again.
 * "unknown": the client ended before it could find out.
 */
export type Fate = "refused" | "voided" | "unknown";

export class RequestError extends Error {
  readonly fate: Fate;
  readonly code: Code;

  constructor(fate: Fate, message: string, code = Code.NONE) {
    super(message);
    this.fate = fate;
    this.code = code;
  }
}

interface Unanswered {
  name: Name;
  resolve: (reply: AnyMessage | undefined) => void;
  reject: (error: RequestError) => void;
}

const PROTOCOL_VERSION = 1;
const REQUEST_MAX = 4096;
const UNANSWERED_MAX = 16384;
const FINAL = [Code.REPLACED, Code.KICKED, Code.BANNED, Code.LOGGED_OUT];

export class Conversation {
  readonly view = new View((change, entity) => this.#tell(change, entity));
  welcome: Welcome | undefined;
  token: string;
  playing = false;
  /** Once it is set, nothing more of this connection is read. */
  verdict: "reconnect" | "end" | undefined;

  readonly #tell: (name: string, event: unknown) => void;
  readonly #write: (frame: Uint8Array) => void;
  /** By seq. Until a resume, they are the lost connection's. */
  readonly #unanswered = new Map<number, Unanswered>();
  /** Until the first Welcome brings a token. */
  #login: Credentials | undefined;
  #loginUnanswered = false;
  #mayHaveRegistered = false;
  #queued = false;
  #reader = new FrameReader();
  #seq = 0;
  #heartbeat = 0;
  #farewell: Farewell | undefined;

  constructor(login: Credentials, write: (frame: Uint8Array) => void, tell: (name: string, event: unknown) => void) {
    this.#login = { ...login };
    this.token = login.token ?? "";
    this.#write = write;
    this.#tell = tell;
  }

  /** A connection is open: sends the Login. */
  begin(): void {
    const login = this.#login ?? { token: this.token };
    const bytes = (text?: string) => new TextEncoder().encode(text);
    this.#mayHaveRegistered ||= this.#loginUnanswered && login.create === true;
    this.#loginUnanswered = true;
    this.#seq = 0;
    this.#send("Login", {
      ...login,
      version: PROTOCOL_VERSION,
      account: bytes(login.account),
      password: bytes(login.password),
      token: bytes(login.token),
      jwt: bytes(login.jwt),
      newPassword: bytes(login.newPassword),
      map: bytes(login.map),
      resumes: this.welcome?.connection,
    });
  }

  request<N extends Name>(name: N, fields: Fields<N>): Promise<AnyMessage | undefined> {
    return new Promise((resolve, reject) => {
      if (!this.playing) throw new RequestError("voided", "Not connected.");
      if (this.#unanswered.size >= UNANSWERED_MAX) throw new RequestError("voided", "Too many requests are waiting.");
      this.#unanswered.set(this.#send(name, fields), { name, resolve, reject });
    });
  }

  move(x: number, y: number): void {
    if (this.playing) this.#send("Move", { x, y });
  }

  /** Sends a Ping whose Pong the caller never sees. */
  heartbeat(): void {
    if (this.playing || this.#queued) this.#heartbeat = this.#send("Ping", {});
  }

  receive(bytes: Uint8Array): void {
    this.#reader.add(bytes);
    for (let frame; !this.verdict && (frame = this.#reader.take()); ) {
      if (frame === "malformed") this.verdict = "reconnect";
      else this.#onFrame(frame);
    }
  }

  /** Whether to stay away once this connection is over. */
  get finished(): boolean {
    return this.verdict === "end" || [...this.#unanswered.values()].some(({ name }) => name === "Logout");
  }

  /** The connection is over, and tells the caller so. `cause` is used if the server gave none. */
  break(forGood: boolean, cause: string): void {
    const farewell = this.#farewell ?? { code: Code.NONE, reason: cause };
    this.playing = this.#queued = false;
    this.verdict = this.#farewell = undefined;
    this.#heartbeat = 0;
    this.#reader = new FrameReader();
    if (forGood) this.#settleLost(Infinity, 0, "unknown");
    this.#tell(forGood ? "ended" : "disconnected", farewell);
  }

  #send<N extends Name>(name: N, fields: Fields<N>): number {
    const frame = encodeFrame(name, fields, this.#seq + 1);
    if (name !== "Login" && frame.length > HEADER_SIZE + REQUEST_MAX)
      throw new RequestError("refused", "A request is at most 4 KiB.", Code.TOO_LARGE);
    this.#write(frame);
    return ++this.#seq;
  }

  /** The requests up to `last` will get no reply. While the connection lasts, its gateway repeats Pings. */
  #settleLost(last: number, stored: number, otherwise: Fate): void {
    for (const [seq, { name, resolve, reject }] of this.#unanswered) {
      if (seq > last || (this.playing && name === "Ping")) continue;
      this.#unanswered.delete(seq);
      if (seq <= stored) resolve(undefined);
      else reject(new RequestError(otherwise, "The request was interrupted."));
    }
  }

  #onFrame({ seq, message }: Frame): void {
    this.#farewell = undefined; // The server went on, so that was no farewell.
    if (message?.$typeName === "gh.Welcome") this.#onWelcome(message);
    if (message?.$typeName === "gh.Queued") this.#queued = true;
    if (message?.$typeName === "gh.Tick") this.view.apply(message);
    if (message?.$typeName === "gh.Error") {
      this.verdict = this.#judge(message.code, seq);
      if (this.verdict || !seq) this.#farewell = { code: message.code, reason: message.message };
      if (!this.playing) return;
    }
    const asked = this.playing ? this.#unanswered.get(seq) : undefined;
    if (asked) {
      this.#unanswered.delete(seq);
      if (message?.$typeName !== "gh.Error" || message.code === Code.LOGGED_OUT) asked.resolve(message);
      else asked.reject(new RequestError("refused", message.message, message.code));
    } else if (message?.$typeName === "gh.Pong" || (seq && seq === this.#heartbeat)) {
      return;
    }
    if (message) this.#tell(message.$typeName.slice("gh.".length), message);
  }

  #onWelcome(welcome: Welcome): void {
    this.#settleLost(this.playing ? welcome.voided : Infinity, welcome.stored, "voided");
    this.view.clear();
    this.welcome = welcome;
    this.token = welcome.token || this.token;
    if (this.token) this.#login = undefined;
    this.playing = true;
    this.#loginUnanswered = false;
  }

  #judge(code: Code, seq: number): Conversation["verdict"] {
    if (FINAL.includes(code)) return "end";
    if (this.playing) return undefined;
    this.#loginUnanswered = code === Code.TIMED_OUT;
    if (code === Code.RETRY || code === Code.TIMED_OUT) return "reconnect";
    if (code === Code.FULL && !seq) return "reconnect"; // The gateway is, and never read the Login.
    if (code !== Code.NAME_TAKEN || !this.#mayHaveRegistered || !this.#login) return "end";
    // The name may be taken by our own attempt whose answer was lost. The password will tell.
    this.#login.create = this.#mayHaveRegistered = false;
    return "reconnect";
  }
}
