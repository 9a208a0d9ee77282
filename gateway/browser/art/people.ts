// Whatever walks on two legs. Figures face right; the caller mirrors them.
import { at, box, chance, glow, INK, line, named, oval, pick, seedOf, shape, type Pen } from "./pen.js";

export interface Pose {
  seconds: number;
  /** Swings between -1 and 1 in a walk, and is 0 at rest. */
  stride: number;
  /** Rises to 1 in a blow. */
  strike: number;
  /** Seen from behind. */
  away: boolean;
}

export interface Dress {
  skin: string;
  hair: string;
  coat: string;
  cape?: string;
  hat?: keyof typeof HATS;
  holds?: keyof typeof TOOLS;
  face?: "beard" | "skull" | "ears";
}

const HATS = {
  hood: (pen: Pen, { cape = "#555" }: Dress) =>
    shape(pen, "M-8-17q-5-8-3-16l-2-4q22-5 23 11q-2-5-8-5q-8 1-6 13z", cape),
  helm: (pen: Pen) => {
    shape(pen, "M-1-35q-2-8-10-3q4 0 5 5z", "#d84848");
    shape(pen, "M-9.5-20v-7a9.5 9 0 0 1 19 0h-13l-1 7z", "#b8c2d0");
    line(pen, "M-5-31q3-3 7-2", "#fff", 1.2);
  },
  cone: (pen: Pen, { coat }: Dress) => {
    shape(pen, "M-14-28q4-3 7-3q2-8 1-11l-5-2q13-5 18 13q4 1 7 3q-14 4-28 0z", coat);
    line(pen, "M-6.5-31.5q7 2 13 0", "#f7c531", 1.8);
  },
  crown: (pen: Pen) => shape(pen, "M-7-31l-1-9 4 4 4-6 4 6 4-4-1 9z", "#f7c531"),
  straw: (pen: Pen) => shape(pen, "M-15-28l8-3q1-7 7-7t7 7l8 3q-15 4-30 0z", "#e8c468"),
};

const TOOLS = {
  sword: (pen: Pen) => {
    shape(pen, "M-1.5-3v-14l1.5-3 1.5 3v14z", "#e4ecf6", 1.5);
    line(pen, "M-3.5-3h7M0-3v6", "#e0a83c", 1.6, 1.3);
  },
  staff: (pen: Pen) => {
    line(pen, "M0 9v-30", "#96643a", 1.8, 1.4);
    glow(pen, 0, -23, 9, "#8ee6ff");
    oval(pen, 0, -23, 2.8, 2.8, "#c8f6ff", 1.4);
  },
  hammer: (pen: Pen) => {
    line(pen, "M0 3v-15", "#96643a", 2, 1.4);
    box(pen, -5, -17, 10, 6, "#9aa2b2", 1, 1.6);
  },
  club: (pen: Pen) => shape(pen, "M-1 3l-2-18q3-5 6.5 0l-2.5 18z", "#96643a", 1.5),
};

const ROLES: [RegExp, Partial<Dress>][] = [
  [/lich|necro|wraith|(barrow|bone|skeleton).king/,
    { skin: "#dfe6dc", face: "skull", coat: "#3e2c64", hat: "crown", holds: "staff" }],
  [/skelet|bone|undead/, { skin: "#eee8d8", face: "skull", coat: "#6a6470", holds: "sword" }],
  [/goblin|orc\b|troll|ogre|imp\b/, { skin: "#86b84c", face: "ears", hair: "#3c4a28", coat: "#8a5a34", holds: "club" }],
  [/zombie|ghoul/, { skin: "#9cb89c", coat: "#5a5068" }],
  [/bandit|thief|rogue|brigand/, { coat: "#4a4050", cape: "#8a2e3a", hat: "hood", holds: "sword" }],
  [/elder|mayor|sage|hermit/, { hair: "#eceaf0", face: "beard", coat: "#7a56b0", holds: "staff" }],
  [/wizard|mage|witch|sorcer|alchem/, { coat: "#4a56b8", hat: "cone", holds: "staff" }],
  [/guard|knight|captain|soldier|warden/, { coat: "#8c98ac", cape: "#c03c44", hat: "helm", holds: "sword" }],
  [/smith|miner/, { hair: "#8a3c20", face: "beard", coat: "#6a4a3a", holds: "hammer" }],
  [/merchant|shop|trader|pedl/, { coat: "#d8903c", cape: "#2e8a6a", hat: "hood" }],
  [/farmer|stable|fisher|herd/, { coat: "#5a86b8", hat: "straw" }],
  [/healer|priest|herb/, { coat: "#f2eee4", cape: "#58a878", hat: "hood", holds: "staff" }],
  [/hunter|ranger|scout/, { coat: "#7a5a38", cape: "#3c7a48", hat: "hood" }],
  [/king|queen|lord/, { coat: "#b03050", cape: "#6a2a7a", hat: "crown" }],
];

export const roleOf = (word: string) => named(ROLES, word);

/** A name decides what a role leaves open. */
export function dressOf(name: string, role: Partial<Dress> | "hero" = {}): Dress {
  const choose = <T>(salt: number, ...list: T[]) => pick(list, chance(seedOf(name), salt));
  const hero: Partial<Dress> = {
    cape: choose(4, "#c03c44", "#2c4c94", "#e0a030", "#6a3a94"),
    hat: choose<Dress["hat"]>(5, undefined, undefined, undefined, "helm", "cone", "hood"),
    holds: "sword",
  };
  return {
    skin: choose(1, "#ffd9b8", "#f2c098", "#d89c6c", "#a06c48"),
    hair: choose(2, "#5a3622", "#e8b84c", "#b8502a", "#38304a", "#e0e0ec", "#8a5a30"),
    coat: choose(3, "#3c82d8", "#d85454", "#2ca89c", "#9a62d0", "#e88c38", "#e8e4dc", "#d864a0"),
    ...(role === "hero" ? hero : role),
  };
}

function head(pen: Pen, dress: Dress, { away, seconds }: Pose): void {
  const { skin, hair, face, hat } = dress;
  if (face === "ears") shape(pen, "M-7-28l-9-2 8 9h16l7-9-8 2z", skin);
  oval(pen, 0, -25, 8.8, 8.2, away && face !== "skull" ? hair : skin, 1.8);
  if (!away) {
    const open = seconds % 3.7 < 0.12 ? 0.3 : 1.9;
    for (const x of [0, 5.4]) {
      oval(pen, x, -23.5, face === "skull" ? 2.2 : 1.15, face === "skull" ? 2.5 : open, INK);
      oval(pen, x + 0.3, -24.2, 0.5, 0.6, face ? "#ff7a5a" : "#fff");
    }
    if (face === "skull") line(pen, "M0-19v2m2.5-2v2m2.5-2v1.5", INK, 0.7);
    else oval(pen, -2.5, -20.5, 1.8, 1, "#ff6a6a50");
    if (face === "beard") shape(pen, "M-5-21q4 2 8 .5l5.5-.5q0 8-5.5 11q-7-3-8-11z", hair, 1.2);
    if (face !== "skull") shape(pen, "M-7-19q-5-7-1-13l-1-3 4 1q12-4 15 8l-4-3-2 2-3-3-3 3-2-1q-2 3-3 9z", hair, 1.3);
  }
  if (face !== "skull") line(pen, "M-5-31q3-2 7-1.5", "#ffffff50", 1.3);
  if (hat) HATS[hat](pen, dress);
}

export function person(pen: Pen, dress: Dress, pose: Pose, seated = false): void {
  const { stride, strike, away, seconds } = pose;
  const sway = Math.abs(stride) * 3 + Math.sin(seconds * 3) * 0.8;
  const hem = `l${away ? 2 : -2} 14q-8 2 ${-13 - sway} ${-sway / 2}`;
  const cape = () => dress.cape && shape(pen, `M-5-18h10${hem}z`, dress.cape);
  for (const side of seated ? [1] : [-1, 1])
    box(pen, side * (2.6 + stride * 2.5) - 2.2, -7 - Math.max(0, side * stride), 4.8, 7, "#58392a", 2, 1.6);
  pen.translate(strike * 3, -Math.abs(stride) * 1.5 + Math.sin(seconds * 2.4) * 0.4);
  if (!away) cape();
  oval(pen, -6.5 + stride * 1.5, -11, 2.1, 2.1, dress.skin, 1.5);
  shape(pen, "M-5-18h10l2 12q-7 2.5-14 0z", dress.coat);
  shape(pen, "M-5-18h10l.5 3q-5 1-7.5-.5l-1 9.5-4-.5z", "#20103030", 0);
  box(pen, -6.3, -10.5, 12.6, 2.2, "#4a3022");
  box(pen, 0.5, -10.8, 2.8, 2.8, "#f7c531");
  if (away) cape();
  head(pen, dress, pose);
  const hand = () => {
    if (dress.holds && (!seated || strike > 0.01)) TOOLS[dress.holds](pen);
    oval(pen, 0, 0, 2.2, 2.2, dress.skin, 1.5);
  };
  at(pen, 8.5 - stride + strike * 3, -11, hand, (dress.holds === "staff" ? 0.15 : 0.5) + strike * 1.6);
}
