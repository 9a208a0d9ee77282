// The hamlet behind the title, shown before there is a world to show.
import { Kind, type Look } from "@gatehold/client";
import { Actor } from "./actor.js";
import { chance } from "./art/pen.js";
import { Stage } from "./stage.js";
import { Terrain } from "./terrain.js";

const LEGEND = { ".": "grass", "=": "road", o: "cobble", b: "bridge", "*": "flowers", w: "wheat" };
const BLOCKED = { "~": "water", T: "tree", H: "house", f: "fence", r: "rock", u: "bush" };
const ROWS = [
  "TTTTTT.TT..TTT..TT.T..~~~.TTTTTT",
  "TTT.T....T....T......~~~~..T.TTT",
  "TT...HHHH...u....T...~~~..r...TT",
  "T.T..HHHH.*.....*...~~~~.HHH..TT",
  "T...uHHHH*..........~~~..HHH.T.T",
  "TT.*ooooo...........~~~~.HHH*..T",
  "T...oooooo...........~~~..=....T",
  "====oooooo===========bbbb=======",
  "====oooooo===========bbbb=======",
  "T...*ooo...=.........~~~~...*..T",
  "T.ffffff...=..........~~~~....TT",
  "T.wwwww..T.==......*..~~~~~.r..T",
  "T.wwwww.....=...u....~~~~~~~...T",
  "TTwwwww.*...=....T..~~~~~~~~.T.T",
  "TT.....T..r.=.T.....~~~~~~~..TTT",
  "TTTT.TTTT.T.=..TT.T..~~~~..TTTTT",
];
const CAST: [Kind, string, number, number][] = [
  [Kind.NPC, "elder", 6, 6],
  [Kind.NPC, "guard", 8, 8],
  [Kind.PROP, "fire", 5, 8],
  [Kind.PLAYER, "", 25, 8],
  [Kind.PET, "fox", 24, 7],
  [Kind.MONSTER, "slime", 27, 10],
];

export const BACKDROP_CENTRE = { x: 15.5, y: 7 };

export function backdrop(): Stage {
  const stage = new Stage();
  const signs = Object.keys({ ...LEGEND, ...BLOCKED });
  const classes = Object.values({ ...LEGEND, ...BLOCKED });
  const tiles = Uint8Array.from(ROWS.join(""), (sign) => signs.indexOf(sign) * 2 + Number(sign in BLOCKED));
  stage.terrain = new Terrain("", "", tiles.length / ROWS.length, ROWS.length, classes, tiles);
  for (const [i, [kind, sprite, x, y]] of CAST.entries()) {
    const look = { kind, sprite, key: "", name: "", effects: [] as string[] } as Look;
    const actor = new Actor({ uid: BigInt(i + 1), x, y, look });
    actor.facing = chance(x, y) < 0.5 ? -1 : 1;
    stage.actors.set(actor.seen.uid, actor);
  }
  return stage;
}
