// Chooses and draws the figure of any entity, from the game's word for it. An unknown word still gets one of its own.
import { Kind, type Look } from "@gatehold/client";
import { drawIcon } from "./icons.js";
import { at, box, chance, glow, INK, line, named, oval, pick, seedOf, shape, type Pen } from "./pen.js";
import { dressOf, person, roleOf, type Pose } from "./people.js";

export interface Figure {
  /** In units. */
  height: number;
  /** The colour of the light that it gives. */
  light?: string;
  draw: (pen: Pen, pose: Pose, seated?: boolean) => void;
}

const scaled = (size: number, figure: Figure): Figure => ({
  ...figure,
  height: figure.height * size,
  draw: (pen, pose) => at(pen, 0, 0, () => figure.draw(pen, pose), 0, size),
});

function eyes(pen: Pen, x: number, y: number, gap: number, colour = INK): void {
  for (const left of [x, x + gap]) {
    oval(pen, left, y, 1.4, 2, colour);
    oval(pen, left + 0.4, y - 0.7, 0.55, 0.65, "#fff");
  }
}

const slime = (colour: string): Figure => ({
  height: 22,
  draw(pen, { seconds, stride, strike }) {
    const squash = Math.sin(seconds * 5) * 0.08;
    pen.transform(1 + squash, 0, 0, 1 - squash, strike * 8, -Math.abs(stride) * 5);
    shape(pen, "M-12-4q-1-10 8-13q4-1 4-4q14 7 12 17q-1 5-12 5t-12-5z", colour);
    shape(pen, "M-12-5q12 5 24 0q0 6-12 6t-12-6z", "#10305038", 0);
    line(pen, "M-8-9q1-4 5-5.5", "#ffffffb0", 2);
    eyes(pen, 0, -9, 6);
    line(pen, "M1.5-5.5q1.5 1.5 3 0", INK, 0.9);
  },
});

const beast = (coat: string, pale: string, kind: "wolf" | "boar" | "rat" | "horse" | "pup"): Figure => ({
  height: kind === "horse" ? 36 : 27,
  draw(pen, { seconds, stride, strike }) {
    const legs = kind === "horse" ? 11 : 7;
    const wag = Math.sin(seconds * 6) * 2;
    pen.translate(strike * 8, 7 - legs - Math.abs(stride) * 1.5);
    for (const [i, x] of [-9, -5, 4, 8].entries())
      line(pen, `M${x}-8l${(i % 2 ? 4 : -4) * stride} ${legs}`, i % 2 ? coat : pale, 3.2, 1.8);
    if (kind === "rat" || kind === "boar") line(pen, `M-12-11q-7 ${wag}-9-6`, "#e8a0a0", 1.4, 1.4);
    else if (kind === "horse") shape(pen, `M-11-16q-10-2-9 ${14 + wag}q5-2 9-10z`, pale);
    else shape(pen, `M-11-11q-11 0-12-${11 + wag}q8 1 13 6z`, coat);
    if (kind === "boar") shape(pen, "M-11-15l1-7 3 3 2-6 3 4 3-5 2 5 4-3v8z", pale);
    box(pen, -13, -19, 25, 14, coat, 7, 1.8);
    line(pen, "M-7-7.5h12", "#20103030", 4);
    line(pen, "M-9-16q5-1.5 11-1", "#ffffff38", 1.8);
    if (kind === "horse") {
      shape(pen, "M3-18q1-11 8-14l1-4 3 4 9 9q0 5-5 3l-5-2-2 10z", coat);
      shape(pen, "M1-18q0-13 11-15l3 3q-7 1-9 13z", pale, 1.2);
      box(pen, -7, -19.5, 10, 9, "#c03c44", 2, 1.4);
      oval(pen, 15.5, -27, 1.1, 1.3, INK);
      return;
    }
    pen.translate(0, Math.sin(seconds * 2.5) * 0.6 + (kind === "boar" ? 4 : 0));
    if (kind === "rat") oval(pen, 7, -24, 4, 4, "#e8a0a0", 1.8);
    else shape(pen, "M5-21l0-9 6 6 4-5 1 9z", coat);
    shape(pen, "M2-14l3-3q-1-8 6-8q5 0 6 5l6 2q0 6-8 6l-5 3-2-3z", coat);
    shape(pen, "M12-16l11-2q0 6-8 6l-5 3z", kind === "boar" ? "#d89888" : pale, 0);
    oval(pen, 22.5, -17.5, 1.6, 1.4, INK);
    oval(pen, 13.5, -20, 1.3, 1.5, kind === "wolf" ? "#ffd23c" : INK, kind === "wolf" ? 1 : 0);
    if (kind === "boar") shape(pen, "M16-13q5 0 4-8q-1 4-5 5z", "#fff8e0", 1.2);
  },
});

const flier = (colour: string, wing: string, dragon = false): Figure => ({
  height: 34,
  draw(pen, { seconds, strike }) {
    pen.translate(strike * 8, -17 + Math.sin(seconds * 4) * 2.5);
    for (const side of [-1, 1]) {
      const spread = () => {
        pen.scale(side, 1);
        shape(pen, "M3-2q7-11 19-5q-4 2-3 7q-4-2-6 3q-4-3-9 2z", wing);
      };
      at(pen, 0, 0, spread, side * Math.sin(seconds * (dragon ? 6 : 14)) * 0.45);
    }
    if (dragon) shape(pen, "M-4 6q-6 6-13 0q3 13 17 7q8-1 5-10z", colour);
    shape(pen, "M-6-3l-1-9 5 4h4l5-4-1 9q2 10-6 10t-6-10z", colour);
    if (dragon) box(pen, 0, -1, 10, 6, colour, 3, 1.4);
    else shape(pen, "M-2 3l1 2.5 1-2.5h1l1 2.5 1-2.5z", "#fff", 0);
    eyes(pen, -1.5, -2, 5, "#ffd23c");
  },
});

const spider: Figure = {
  height: 24,
  draw(pen, { seconds, stride, strike }) {
    pen.translate(strike * 8, 0);
    for (let i = 0; i < 8; i++) {
      const reach = (i < 4 ? -1 : 1) * (6 + (i % 4) * 4) + (i % 2 ? 2 : -2) * stride + Math.sin(seconds * 3 + i) / 2;
      line(pen, `M0-8L${reach * 0.75}-${12 + (i % 4)}L${reach} ${2 - (i % 4)}`, "#5c4670", 1.5, 1.4);
    }
    oval(pen, -5, -14, 9, 8, "#4a3660", 1.8);
    shape(pen, "M-9-19h7l-3 4 3 4h-7l3-4z", "#f05050", 0);
    oval(pen, 5, -8, 6, 5, "#66507e", 1.8);
    eyes(pen, 4, -8.5, 4, "#ff5040");
  },
};

const golem: Figure = {
  height: 38,
  light: "#ff9a3c",
  draw(pen, { seconds, stride, strike }) {
    for (const side of [-1, 1]) box(pen, side * 6 - 4, -9 - Math.max(0, side * stride * 2), 8, 9, "#66687a", 2, 1.8);
    pen.translate(strike * 4, Math.sin(seconds * 2) * 0.7);
    shape(pen, "M-8-7l-6-17 4-6h20l4 6-6 17z", "#868a9a");
    shape(pen, "M-14-24l4-6h20l4 6-8 1-3-3-9 3z", "#6a9a58", 0);
    line(pen, "M0-21l-4 4 4 5 4-5zM-4-17l-4-3M0-12v4", "#ffb04a", 1.4);
    box(pen, -4, -37, 12, 11, "#a0a4b2", 3, 1.8);
    line(pen, "M-1-31.5h2m3 0h2", "#ffd23c", 1.8);
    for (const side of [-1, 1]) {
      oval(pen, side * 15, -24, 5, 5, "#767a8c", 1.8);
      box(pen, side * 17 - 5, -19 - strike * 14 + side * stride, 10, 12, "#969aa8", 3, 1.8);
    }
  },
};

const spirit = (colour: string): Figure => ({
  height: 34,
  light: colour,
  draw(pen, { seconds, strike }) {
    pen.translate(strike * 8, -6 + Math.sin(seconds * 3) * 2.5);
    glow(pen, 0, -12, 22, colour, "70");
    shape(pen, `M-9-14a9 10 0 0 1 18 0v12l-4-3-4 4-4-4-${8 + Math.sin(seconds * 5) * 2} 4q2-4 2-13z`, colour, 1.2);
    eyes(pen, 0, -15, 5);
  },
});

const mushroom: Figure = {
  height: 28,
  draw(pen, { seconds, stride, strike }) {
    pen.rotate(stride * 0.15 + strike * 0.6 + Math.sin(seconds * 2) * 0.04);
    box(pen, -6, -15, 12, 15, "#f4e6c8", 5, 1.8);
    shape(pen, "M-14-14q2-13 14-13t14 13q-14 4-28 0z", "#dc4a48");
    for (const [x, y] of [[-7, -18], [1, -23], [7, -17]] as const) oval(pen, x, y, 2.6, 2, "#fff4e0");
    eyes(pen, -1, -8, 4.5);
  },
};

const portal: Figure = {
  height: 46,
  light: "#9a7cff",
  draw(pen, { seconds }) {
    glow(pen, 0, -18, 38, "#9a7cff");
    shape(pen, "M-13 0v-24a13 14 0 0 1 26 0v24z", "#4a30a8", 0);
    glow(pen, 0, -17, 15 + Math.sin(seconds * 3) * 2, "#b8f0ff", "ff");
    for (let i = 0; i < 4; i++)
      at(pen, 0, -17, () => line(pen, "M2 0q5 5-4 10", "#ffffffa0", 1.2), seconds * 2 + i * 1.57);
    line(pen, "M-15 0v-24a15 16 0 0 1 30 0v24", "#9896a8", 6, 2);
    line(pen, "M-18-8h6m-6-10h6m-4-13l5 3m2-13l2 6m10-6l-2 6m13 6l-5 3m7 10h-6m6 10h-6", "#5c5a70", 0.9);
  },
};

const fire: Figure = {
  height: 26,
  light: "#ffa040",
  draw(pen, { seconds }) {
    glow(pen, 0, -6, 34, "#ffa040", "70");
    line(pen, "M-9 0l18-4M9 0l-18-4", "#7a4c2c", 3.5, 1.6);
    ["#f0582c", "#ffa83c", "#fff0a0"].forEach((colour, i) => {
      const tip = Math.sin(seconds * 9 + i * 2) * 3;
      at(pen, 0, -2, () => shape(pen, `M0 0C-14-2-4-13 ${tip}-23C3-14 14-2 0 0z`, colour, 0), 0, 1 - i * 0.28);
    });
  },
};

const thing = (word: string, floats: boolean): Figure => ({
  height: 24,
  draw(pen, { seconds }) {
    if (floats) glow(pen, 0, -6, 17 + Math.sin(seconds * 4) * 2, "#fff0a0", "90");
    at(pen, 0, -10 - (floats ? 2 + Math.sin(seconds * 3) * 2 : 0), () => drawIcon(pen, word), 0, floats ? 0.75 : 1.15);
  },
});

const BESTIARY: [RegExp, Figure][] = [
  [/slime|ooze|blob|jelly|frog|toad/, slime("#58d0e0")],
  [/wolf|warg|hound/, beast("#78829a", "#cfd4e0", "wolf")],
  [/boar|pig/, beast("#8a5c40", "#54382c", "boar")],
  [/bear/, scaled(1.4, beast("#6a4630", "#a88058", "pup"))],
  [/(\b|_)rat|mouse|rabbit|hare/, scaled(0.75, beast("#988a88", "#d0c4bc", "rat"))],
  [/fox|cat(\b|_)|kitten/, scaled(0.75, beast("#ec8434", "#fff4e4", "pup"))],
  [/dog|pup/, scaled(0.75, beast("#d8aa68", "#fff4e4", "pup"))],
  [/horse|pony|steed|mare|stag|donkey/, scaled(1.15, beast("#b87c4a", "#f4e6c8", "horse"))],
  [/dragon|drake|wyrm|wyvern/, scaled(1.8, flier("#d0483c", "#f09048", true))],
  [/bat(s|\b|_)|crow(\b|_)|owl|bird|hawk/, flier("#5c4880", "#8464a8")],
  [/spider|crab|beetle|scorpion/, spider],
  [/golem|guardian|giant|stone/, scaled(1.35, golem)],
  [/ghost|spirit|wisp|shade|sprite|fairy/, spirit("#c4f0ff")],
  [/shroom|fung/, mushroom],
];

export function figureOf({ kind, sprite, key, name }: Pick<Look, "kind" | "sprite" | "key" | "name">): Figure {
  const word = sprite || key;
  const human = (role?: Parameters<typeof dressOf>[1]): Figure => {
    const dress = dressOf(name, role);
    return { height: dress.hat ? 41 : 36, draw: (pen, pose, seated) => person(pen, dress, pose, seated) };
  };
  if (kind === Kind.PORTAL) return portal;
  if (kind === Kind.PROP && /fire|torch|brazier/.test(word)) return fire;
  if (kind === Kind.ITEM || kind === Kind.PROP) return thing(word, kind === Kind.ITEM);
  const role = roleOf(word);
  if (kind === Kind.PLAYER) return human(role ?? "hero");
  if (kind === Kind.NPC && role) return human(role);
  const animal = named(BESTIARY, word) ?? (kind === Kind.MOUNT ? named(BESTIARY, "horse") : undefined);
  if (kind === Kind.NPC) return animal ?? human();
  const colour = pick(["#8ad858", "#e878b8", "#f0a848", "#a888f0", "#e86060"], chance(seedOf(word), 0));
  const figure = animal ?? (role ? human(role) : slime(colour));
  const mighty = /king|queen|lord|boss|chief|alpha|troll|ogre|lich/.test(`${word} ${key}`);
  return scaled(kind === Kind.PET ? Math.min(1, 24 / figure.height) : mighty ? 1.6 : 1, figure);
}
