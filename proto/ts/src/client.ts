// Plays one character on a Gatehold cluster, over WebSocket. docs/clients.md is the guide.
//
//   waiting --> connecting --Welcome--> playing
//      ^------------'----------------------'      the connection is lost: back off, then resume
//   any state --> ended                           refused, replaced, kicked, banned, logged out or closed
import NodeSocket from "ws";
import type { Welcome } from "../generated/all.js";
import { Conversation, type Credentials, type Events } from "./conversation.js";
import type { AnyMessage, Fields, Name } from "./messages.js";
import type { Seen, View } from "./view.js";

export interface Options {
  /** False ends the client at the first lost or failed connection. */
  resume: boolean;
  pingMs: number;
  /** A connection that brings nothing for this long is given up. */
  silenceMs: number;
  connectMs: number;
  /** The longest first wait. It doubles, and each wait is a random part of it. */
  backoffMs: number;
  backoffMaxMs: number;
}

const DEFAULTS: Options = {
  resume: true,
  pingMs: 20_000,
  silenceMs: 60_000,
  connectMs: 10_000,
  backoffMs: 250,
  backoffMaxMs: 5000,
};

// Node has a WebSocket of its own only from version 22. Bundlers leave "ws" out of a page.
const Socket = ("WebSocket" in globalThis ? WebSocket : NodeSocket) as typeof WebSocket;

export class Client {
  readonly #urls: string[];
  readonly #options: Options;
  readonly #talk: Conversation;
  readonly #events = new EventTarget();
  #socket: WebSocket | undefined;
  #deadline: ReturnType<typeof setTimeout> | undefined;
  #pinger: ReturnType<typeof setInterval> | undefined;
  #gateway: number;
  #failures = 0;
  #ended = false;

  /** Starts to connect to `url`, such as "ws://127.0.0.1:7180/ws", or to several in turn. */
  constructor(url: string | string[], login: Credentials, options: Partial<Options> = {}) {
    this.#urls = [url].flat();
    this.#gateway = Math.floor(Math.random() * this.#urls.length);
    this.#options = { ...DEFAULTS, ...options };
    this.#talk = new Conversation(
      login,
      (frame) => this.#socket?.send(frame),
      (name, detail) => this.#events.dispatchEvent(Object.assign(new Event(name), { detail })),
    );
    this.#connect();
  }

  get state(): "waiting" | "connecting" | "playing" | "ended" {
    if (this.#ended) return "ended";
    if (this.#talk.playing) return "playing";
    return this.#socket ? "connecting" : "waiting";
  }

  /** The latest Welcome. */
  get welcome(): Welcome | undefined {
    return this.#talk.welcome;
  }

  /** Logs this character in again. Keep it as you would a password. */
  get token(): string {
    return this.#talk.token;
  }

  /** Stays as it was while the client reconnects. */
  get view(): Pick<View, "find"> & Iterable<Seen> {
    return this.#talk.view;
  }

  get self(): Seen | undefined {
    return this.welcome && this.view.find(this.welcome.uid);
  }

  /** Listens until the function that it returns is called. A listener that throws does not disturb the client. */
  on<N extends keyof Events>(name: N, listener: (event: Events[N]) => void): () => void {
    const unwrap = (event: Event) => listener((event as CustomEvent<Events[N]>).detail);
    this.#events.addEventListener(name, unwrap);
    return () => this.#events.removeEventListener(name, unwrap);
  }

  /**
   * Resolves with the reply, or with undefined if a crash or a lost connection took the reply of a request that was
   * dealt with and stored. Otherwise it rejects with a RequestError.
   */
  request<N extends Exclude<Name, "Move" | "Login">>(name: N, fields: Fields<N>): Promise<AnyMessage | undefined> {
    return this.#talk.request(name, fields);
  }

  /** Requests one of the game's own messages, which its script has declared with `game.message`. */
  say(name: string, body: object = {}): Promise<AnyMessage | undefined> {
    const encoder = new TextEncoder();
    return this.request("GameMessage", { name: encoder.encode(name), json: encoder.encode(JSON.stringify(body)) });
  }

  /** Like `on`, for what the game's script sends under that name. Nothing checks that the body has its type. */
  hear(name: string, listener: (body: never) => void): () => void {
    const decoder = new TextDecoder();
    return this.on("GameMessage", (message) => {
      if (decoder.decode(message.name) === name) listener(JSON.parse(decoder.decode(message.json) || "{}") as never);
    });
  }

  /** Walks to a tile. There is no reply, but a refusal comes as an "Error" event. */
  move(x: number, y: number): void {
    this.#talk.move(x, y);
  }

  /** Ends without a word, so the character stays for the grace period. Request a Logout to leave at once. */
  close(): void {
    this.#talk.verdict = "end";
    this.#break("Closed.");
  }

  #connect(): void {
    const socket = new Socket(this.#urls[this.#gateway++ % this.#urls.length] ?? "");
    const { connectMs, silenceMs, pingMs } = this.#options;
    const expectNews = (ms: number) => this.#after(ms, () => this.#break("The server does not answer."));
    this.#socket = socket;
    expectNews(connectMs);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      expectNews(silenceMs);
      this.#pinger = setInterval(() => this.#talk.heartbeat(), pingMs);
      this.#talk.begin();
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
      expectNews(silenceMs);
      this.#talk.receive(new Uint8Array(data));
      if (this.#talk.verdict) this.#break("The server sent a malformed frame.");
    };
    socket.onerror = () => undefined; // Node throws an error that nobody listens to. "close" follows.
    socket.onclose = () => this.#break("The connection failed.");
  }

  #after(ms: number, action: () => void): void {
    clearTimeout(this.#deadline);
    this.#deadline = setTimeout(action, ms);
  }

  #break(cause: string): void {
    if (this.#ended) return;
    const { resume, backoffMs, backoffMaxMs } = this.#options;
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = undefined;
    clearTimeout(this.#deadline);
    clearInterval(this.#pinger);
    if (this.#talk.playing) this.#failures = 0;
    this.#ended = !resume || this.#talk.finished;
    const longestMs = Math.min(backoffMs * 2 ** this.#failures++, backoffMaxMs);
    if (!this.#ended) this.#after(Math.random() * longestMs, () => this.#connect());
    this.#talk.break(this.#ended, cause);
  }
}
