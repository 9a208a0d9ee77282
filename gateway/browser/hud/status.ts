// The player's vitals, the target's, and the skill bar.
import { Kind } from "@gatehold/client";
import { bytes, type Game } from "../game.js";
import type { Hero } from "../hero.js";
import { picture } from "./bag.js";
import { button, filled, h, icon, meter, titled, type Child } from "./dom.js";
import { playerActions } from "./social.js";

export function vitals({ client, character, vitals: now }: Game): Child {
  return [
    h(".name", h("b", client.welcome?.name), character && h("span", `Level ${character.level}`)),
    now && meter("health", now.health, now.healthMax),
    now && now.manaMax > 0 && meter("mana", now.mana, now.manaMax),
    now && h(".effects", now.effects.map(({ name }) => titled(name, h("span", icon(name))))),
  ];
}

export function target(game: Game): Child {
  const seen = game.client.view.find(game.stage.targetUid);
  if (seen?.look.kind !== Kind.MONSTER && seen?.look.kind !== Kind.PLAYER) return undefined;
  const { name, level, health, healthMax, kind } = seen.look;
  return [
    h(".name", h("b", name), level > 0 && h("span", `Level ${level}`)),
    healthMax > 0 && meter("health", health, healthMax),
    kind === Kind.PLAYER && h(".row", playerActions(game, seen)),
  ];
}

export function skillBar(hero: Hero): Child {
  const { game } = hero;
  const { catalogue, character, skills } = game;
  if (!catalogue || !character) return undefined;
  const slots = catalogue.skills.map((skill) => {
    const { key, title, text, cost, level, cooldownMs } = skill;
    const place = skills.indexOf(skill) + 1;
    const leftMs = game.cooldownMs(key);
    const note = !place ? `Lv ${level}` : leftMs > 1000 && String(Math.ceil(leftMs / 1000));
    const look = cost > (game.vitals?.mana ?? 0) ? ".slot.skill.drained" : ".slot.skill";
    const cast = place ? () => hero.cast(skill) : undefined;
    const slot = button(look, cast, icon(key), place > 0 && h("kbd", String(place)), note && h("strong", note));
    const tip = [title, text, cost && `${cost} mana`].filter(Boolean).join("\n");
    return titled(tip, filled(leftMs / (cooldownMs || 1), slot));
  });
  const potion = character.items.find(({ what }) => game.item(what)?.usable);
  const use = potion && (() => game.ask("Use", { what: bytes(potion.what), id: bytes(potion.id) }));
  const [earned, needed] = [character.experience - character.levelAt, character.nextLevelAt - character.levelAt];
  return [
    h(".row", slots, potion && titled(`Use ${game.titleOf(potion.what)}`, button(".slot", use, picture(game, potion)))),
    needed > 0 && titled(`${earned} / ${needed} experience`, meter("experience", Number(earned), Number(needed), "")),
  ];
}
