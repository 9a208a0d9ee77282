// What hangs above an actor: its name, health, cast, quest mark and speech.
import { Kind } from "@gatehold/client";
import type { Actor } from "./actor.js";
import { box, clamp, INK, label, shape, type Pen } from "./art/pen.js";
import type { Stage } from "./stage.js";

const KIND_COLOURS: Record<Kind, string> = {
  [Kind.PLAYER]: "#a8dcff",
  [Kind.NPC]: "#ffe28a",
  [Kind.MONSTER]: "#ffb0a0",
  [Kind.ITEM]: "#d8ffb8",
  [Kind.PET]: "#c8ecd8",
  [Kind.MOUNT]: "#c8ecd8",
  [Kind.PORTAL]: "#d8c4ff",
  [Kind.PROP]: "#e8e0d0",
};

function bar(pen: Pen, y: number, part: number, colour: string): void {
  box(pen, -13, y, 26, 3, "#3a2c40", 1.5, 1.6);
  box(pen, -13, y, 26 * clamp(part), 3, colour, 1.5);
}

function bubble(pen: Pen, text: string): void {
  const letters = Array.from(text);
  const shown = letters.length > 44 ? `${letters.slice(0, 43).join("")}…` : text;
  pen.font = "600 8px system-ui, sans-serif";
  const width = pen.measureText(shown).width + 12;
  box(pen, -width / 2, -19, width, 15, "#fffaf0", 6, 1.4);
  shape(pen, "M-3-5l3 5 3-5z", "#fffaf0", 0);
  pen.fillStyle = INK;
  pen.textAlign = "center";
  pen.fillText(shown, 0, -8.6);
}

/** The origin is just above the actor's head. */
export function drawPlate(pen: Pen, stage: Stage, actor: Actor, named: boolean, now: number): void {
  const { uid, look } = actor.seen;
  const { casting, speech } = actor;
  const chosen = uid === stage.targetUid;
  if (casting && now < casting.until) {
    bar(pen, -3, (now - casting.from) / (casting.until - casting.from), "#ffd45e");
    pen.translate(0, -5);
  }
  if (look.health && (chosen || look.health < look.healthMax || look.kind === Kind.MONSTER)) {
    bar(pen, -3, look.health / look.healthMax, look.kind === Kind.MONSTER ? "#f0544c" : "#62d868");
    pen.translate(0, -5);
  }
  const name = look.count > 1 ? `${look.name} ×${look.count}` : look.name;
  const colour = uid === stage.selfUid ? "#fff" : KIND_COLOURS[look.kind];
  if (named) label(pen, name, 0, -1, look.kind === Kind.PET ? 6 : 7.6, colour);
  pen.translate(0, -10);
  const mark = stage.markOf(actor.seen);
  if (speech && now < speech.until) bubble(pen, speech.text);
  else if (mark) label(pen, mark, 0, -2 + Math.sin(now / 220) * 1.8, 19, "#ffd23c");
}
