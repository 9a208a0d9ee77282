// The chat log and its input. "/p text" goes to the party, and "/w name: text" to one player.
import { Channel, type Chat as Line } from "@gatehold/client";
import { bytes, type Game } from "../game.js";
import { h, part } from "./dom.js";

const LINES_MAX = 100;

function parse(typed: string) {
  // A name with a space in it needs the colon.
  const whisper = /^\/w\s+([^:]+):\s+(.*)/.exec(typed) ?? /^\/w\s+(\S+)\s+(.*)/.exec(typed);
  if (whisper) return { channel: Channel.WHISPER, to: bytes(whisper[1] ?? ""), text: bytes(whisper[2] ?? "") };
  if (typed.startsWith("/p ")) return { channel: Channel.PARTY, text: bytes(typed.slice(3)) };
  return typed.startsWith("/") ? undefined : { text: bytes(typed) }; // A mistyped whisper is not said aloud.
}

export class Chat {
  readonly #log = part("div", "log");
  readonly #input = part("input", "say");

  constructor(game: Game) {
    game.client.on("Chat", (line) => this.#add(line));
    game.client.on("Tick", ({ chats }) => chats.forEach((line) => this.#add(line)));
    game.client.on("Notice", ({ text }) => this.#add({ channel: Channel.ANNOUNCEMENT, from: "", to: "", text }));
    this.#log.replaceChildren();
    this.#input.onkeydown = async ({ key, isComposing }) => {
      if (isComposing || (key !== "Enter" && key !== "Escape")) return;
      const typed = this.#input.value.trim();
      const say = parse(typed);
      this.#input.blur();
      if (key === "Escape" || !typed) return;
      this.#input.value = "";
      if (!say) game.toast("Use /p text for the party, or /w name: text to whisper.", "bad");
      if (!say || !(await game.ask("Say", say))) this.#input.value ||= typed;
    };
  }

  open(): void {
    this.#input.focus();
  }

  #add({ channel, from, to, text }: Pick<Line, "channel" | "from" | "to" | "text">): void {
    const log = this.#log;
    const follows = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
    const speaker = from && h("b", h("bdi", from), to && [" → ", h("bdi", to)], ": ");
    log.append(h(`p.channel${channel}`, speaker, h("bdi", text)));
    if (log.childElementCount > LINES_MAX) log.firstElementChild?.remove();
    if (follows) log.scrollTop = log.scrollHeight;
  }
}
