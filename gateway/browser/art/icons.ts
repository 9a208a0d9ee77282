// Icons of items, skills and buttons, by the game's word for them: SVG paths with their fills, from -12 to 12.
import { chance, named, pick, seedOf, shape, type Pen } from "./pen.js";

type Icon = [path: string, fill: string][];

const disc = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0-${2 * r} 0z`;
const [STEEL, GOLD, WOOD, PAPER] = ["#dce6f2", "#f7c531", "#a06c3c", "#f4e6c8"];

const potion = (colour: string): Icon => [
  ["M-3-8h6v4a7.5 7.5 0 1 1-6 0z", "#d8f0f8"],
  ["M-6.3 1q6-2 12.6 0a6.5 6.5 0 1 1-12.6 0z", colour],
  ["M-3.5-11h7v3.5h-7z", WOOD],
];
const gem = (colour: string): Icon => [
  ["M-10-3l5-6h10l5 6-10 13z", colour],
  ["M-4-3l4-6 4 6-4 13z", "#ffffff90"],
];

const ICONS: [RegExp, Icon][] = [
  [/mana|ether|tonic/, potion("#4a8cf0")],
  [/potion|elixir|draught/, potion("#f04860")],
  [/whirl|cleave|spin|sweep/, [["M-11 2C-11-13 12-13 11 0C7-9-6-8-11 2zM11 2C9 14-9 13-7 2C-4 9 6 9 11 2z", STEEL]]],
  [/sword|blade|dagger|strike|slash|attack|axe|weapon/, [
    ["M-5 2L7-10l4-1-1 4L-2 5z", STEEL],
    ["M-6 4l2 2-5 5-2-2z", WOOD],
    ["M-7-1l8 8-2 2-8-8z", GOLD],
  ]],
  [/fire|flame|burn|meteor|ember/, [
    ["M0 11C-13 9-9-2-5-6l2 4Q-3-9 3-12C1-4 18 8 0 11z", "#f8682c"],
    ["M0 10C-7 8-3 2 0-2C2 3 7 8 0 10z", "#ffe070"],
  ]],
  [/frost|(\b|_)ice|snow|chill|nova|blizzard/, [
    ["M0-12l3 7 7.5-1-4.5 6 4.5 6-7.5-1-3 7-3-7-7.5 1 4.5-6-4.5-6 7.5 1z", "#8ad8ff"],
    [disc(0, 0, 3), "#fff"],
  ]],
  [/bolt|lightning|spark|shock|storm|stun|daze|haste/, [["M3-12L-8 2h6l-2 10L8-3H2z", "#ffe45c"]]],
  [/heal|mend|cure|regen|renew/, [["M-3.5-10h7v6.5H10v7H3.5V10h-7V3.5H-10v-7h6.5z", "#6ae088"]]],
  [/shield|ward|guard|bash/, [
    ["M0-11l9 3q1 14-9 19q-10-5-9-19z", STEEL],
    ["M0-7l5.5 2q0 8-5.5 12q-5.5-4-5.5-12z", "#4a78d0"],
  ]],
  [/armou?r|mail|tunic|vest|jerkin|cloak|robe|leather/, [
    ["M-4-9q4 4 8 0l7 4-2 5-3-1v11H-6V-1l-3 1-2-5z", "#b88450"],
    ["M-6 4H6v3H-6z", GOLD],
  ]],
  [/helm|cap(\b|_)|hat|crown/, [["M-9 8l-2-15 6 5 5-8 5 8 6-5-2 15z", GOLD], [disc(0, 3, 2), "#f04860"]]],
  [/staff|wand|bow/, [["M-10 9L4-5l2 2L-8 11z", WOOD], [disc(6, -6, 4.5), "#8ee6ff"]]],
  [/ring|amulet|charm/, [
    [`${disc(0, 3, 8)}M-4.5 3a4.5 4.5 0 1 1 9 0a4.5 4.5 0 1 1-9 0z`, GOLD],
    ["M-4-7l4-4 4 4-4 4z", "#f04860"],
  ]],
  [/gold|coin|money/, [[disc(3, -2, 8), "#e0a020"], [disc(-3, 2, 8), GOLD], ["M-3-2l3 4-3 4-3-4z", "#fff0a0"]]],
  [/pelt|hide|fur|wing/, [["M-3-10h6l2 3 5-1-3 7 3 10-6-2-4 4-4-4-6 2 3-10-3-7 5 1z", "#98a0b4"]]],
  [/fang|tooth|tusk|claw|bone|horn(\b|_)/, [["M-7-9q6-4 11 0q4 12-7 20q3-11-4-20z", PAPER]]],
  [/gel|slime|goo|jelly|venom|poison/, [
    ["M0-11C4-4 9-1 9 4C9 13-9 13-9 4C-9-1-4-4 0-11z", "#58d0e0"],
    [disc(-3, 3, 2), "#fff"],
  ]],
  [/herb|leaf|flower|root|moss|shroom/, [["M-9 10Q-12-9 10-10Q12 9-6 7z", "#68c050"], ["M-8 9L5-5-6 9z", "#d4ee88"]]],
  [/bread|apple|meat|food|pie|berry/, [
    ["M0-5C12-11 13 12 0 10C-13 12-12-11 0-5z", "#e84c48"],
    ["M0-5q0-7 7-6q-1 5-7 6z", "#68c050"],
  ]],
  [/horse|pony|saddle|mount|rein|bridle/, [["M-8-10h5C-9 10 9 10 3-10h5C19 18-19 18-8-10z", "#c4ccd8"]]],
  [/pet|whistle|collar|fox|dog|pup|egg|cat(\b|_)/, [
    ["M0-1C10 3 9 12 0 9C-9 12-10 3 0-1z", "#f0a860"],
    [disc(-8, -2, 2.6) + disc(-3, -7, 2.8) + disc(3, -7, 2.8) + disc(8, -2, 2.6), "#f0a860"],
  ]],
  [/key/, [["M-2-1H11v6H8V2H6v2H3V2H-2z", GOLD], [disc(-6, 0, 5), GOLD]]],
  [/scroll|letter|map|book|quest|sign/, [["M-7-10H10v5H7v15H-10V5h3z", PAPER], ["M-4-4h8zM-4 0h8zM-4 4h5z", WOOD]]],
  [/chest|crate|box/, [["M-11 9V-3q0-6 6-6H5q6 0 6 6V9z", WOOD], ["M-11-2h22v2h-22zM-2-3h4v6h-4z", GOLD]]],
  [/bag|sack|pouch/, [["M-3-5l-3-6 6 2 6-2-3 6C16 5 9 11 0 11S-16 5-3-5z", "#c48c50"], ["M-4-6h8v2.5h-8z", GOLD]]],
  [/people/, [[`${disc(5, -5, 4)}M-1 8q0-8 6-8t7 8z`, "#7ab4f0"], [`${disc(-4, -4, 4.5)}M-12 10q0-9 8-9t8 9z`, PAPER]]],
];

export const iconOf = (word: string): Icon =>
  named(ICONS, word) ?? gem(pick(["#b078f0", "#48d0b0", "#f078a8", "#58a8f8"], chance(seedOf(word), 0)));

/** The colour that a skill's effects have. */
export const colourOf = (word: string) => iconOf(word)[0]?.[1] ?? STEEL;

export function drawIcon(pen: Pen, word: string): void {
  for (const [path, fill] of iconOf(word)) shape(pen, path, fill, 1.6);
}
