// The mouse, the finger and the keys. docs/browser.md lists them.
import { Kind } from "@gatehold/client";
import type { Hero } from "./hero.js";
import type { Hud } from "./hud/hud.js";
import type { Scene } from "./scene.js";

/** By their place on the keyboard, whatever its layout. */
const WAYS = {
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
};

export function bindControls(scene: Scene, hero: Hero, hud: Hud, signal: AbortSignal): void {
  const { canvas } = scene;
  const { game } = hero;
  const held = new Set<string>();
  const steer = () => {
    const is = (way: keyof typeof WAYS) => Number(WAYS[way].some((code) => held.has(code)));
    hero.steer({ x: is("right") - is("left"), y: is("down") - is("up") });
  };
  const nextMonster = () => {
    const monsters = hero.nearby(Kind.MONSTER).slice(0, 5);
    const next = (monsters.findIndex(({ uid }) => uid === game.stage.targetUid) + 1) % monsters.length;
    game.stage.targetUid = monsters[next]?.uid ?? 0n;
  };
  const shortcuts: Record<string, (() => void) | undefined> = {
    " ": () => hero.act(),
    t: nextMonster,
    b: () => hud.toggle("Bag"),
    l: () => hud.toggle("Quests"),
    n: () => hud.toggle("Nearby"),
    enter: () => hud.chat.open(),
    escape: () => hud.dismiss(),
  };

  const onPress = (event: PointerEvent) => {
    const [tile, actor] = scene.pick(game.stage, event.clientX, event.clientY);
    if (event.button) return;
    if (actor) hero.choose(actor.seen);
    else if (game.stage.terrain?.isOpen(tile.x, tile.y)) hero.walkTo(tile);
  };
  const onHover = (event: PointerEvent) =>
    canvas.classList.toggle("pointing", Boolean(scene.pick(game.stage, event.clientX, event.clientY)[1]));
  const onKey = (event: KeyboardEvent) => {
    if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target instanceof HTMLButtonElement && [" ", "Enter"].includes(event.key)) return;
    const skill = game.skills[Number(/^Digit(\d)$/.exec(event.code)?.[1]) - 1];
    const walks = Object.values(WAYS).flat().includes(event.code);
    const shortcut = shortcuts[event.key.toLowerCase()];
    if (walks || skill || shortcut) event.preventDefault();
    if (event.repeat) return;
    if (walks) {
      held.add(event.code);
      steer();
    } else if (skill) hero.cast(skill);
    else shortcut?.();
  };
  const onRelease = (event: KeyboardEvent | FocusEvent) => {
    const before = held.size;
    if ("code" in event) held.delete(event.code);
    else held.clear();
    if (held.size < before) steer();
  };

  canvas.addEventListener("pointerdown", onPress, { signal });
  canvas.addEventListener("pointermove", onHover, { signal });
  addEventListener("keydown", onKey, { signal });
  addEventListener("keyup", onRelease, { signal });
  addEventListener("blur", onRelease, { signal });
}
