// The card game of world/examples/tricks. Three seats are its own player.js; the test has the fourth, and so the pace.
import { Client } from "@gatehold/client";
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PATIENCE_MS, run, startCluster, TOP, until } from "./cluster.js";

interface Hand {
  seat: number;
  turn: number;
  cards: number[];
}

interface Board {
  leaders?: { name: string; points: number }[];
}

const EXAMPLE = join(TOP, "world/examples/tricks");
const read = (path: string) => readFileSync(join(EXAMPLE, path), "utf8");

test("a hand of cards lasts through a reload and a drain, and its points are saved and ranked", async (t) => {
  const cluster = await startCluster({ "game.lua": read("game.lua"), "maps/parlour.tmx": read("maps/parlour.tmx") });
  const me = new Client(cluster.socket, { guest: true, map: "parlour", tableId: 1 });
  const everybodyLeaves = new AbortController();
  t.after(() => {
    everybodyLeaves.abort();
    me.close();
    return cluster.stop();
  });
  const hands: Hand[] = [];
  const heard: { points?: number; board?: Board } = {};
  me.hear("hand", (hand: Hand) => hands.push(hand));
  me.hear("waiting", ({ points }: { points: number }) => (heard.points = points));
  me.hear("leaders", (board: Board) => (heard.board = board));
  await until("I am seated", () => heard.points === 0);
  await assert.rejects(me.say("deal"), /not full/);

  const player = join(cluster.folder, "player.cjs");
  const bundling = ["--bundle", "--platform=node", `--alias:@gatehold/client=${TOP}/proto/ts/src/index.ts`];
  const esbuild = join(TOP, "proto/ts/node_modules/.bin/esbuild");
  await run(esbuild, [join(EXAMPLE, "player.js"), `--outfile=${player}`, ...bundling]);
  const patiently = { timeout: PATIENCE_MS, signal: everybodyLeaves.signal };
  const others = Promise.all([1, 2, 3].map(() => run("node", [player, cluster.socket], patiently)));

  const myTurn = (left: number) =>
    until(`it is my turn, with ${left} cards`, () =>
      hands.find(({ seat, turn, cards }) => seat === turn && cards.length === left),
    );
  const interruptions: Record<number, () => Promise<unknown>> = {
    4: () => {
      writeFileSync(join(cluster.folder, "game/game.lua"), read("game.lua").replace("do not hold", "were not dealt"));
      return cluster.command("reload");
    },
    2: async () => {
      const { worlds } = JSON.parse(await cluster.command("worlds", "--json")) as { worlds: { shard: string }[] };
      return cluster.command("drain", worlds[0]?.shard ?? "");
    },
  };
  const dealt = (await myTurn(5)).cards;
  await assert.rejects(me.say("play", { card: 21 }), /do not hold/);
  for (let left = 5; left; left--) {
    const before = await myTurn(left);
    if (left in interruptions) {
      hands.length = 0;
      await interruptions[left]?.();
      assert.deepEqual(await myTurn(left), before);
      await assert.rejects(me.say("play", { card: 21 }), /were not dealt/);
    }
    assert.deepEqual(before.cards, dealt.slice(5 - left));
    await me.say("play", { card: before.cards[0] });
  }

  const theirs = (await others).map(({ stdout }) => Number(/I took (\d)/.exec(stdout)?.[1]));
  const mine = 5 - theirs.reduce((sum, tricks) => sum + tricks);
  await me.request("Logout", { keepToken: true });
  const again = new Client(cluster.socket, { token: me.token });
  t.after(() => again.close());
  heard.points = undefined;
  again.hear("waiting", ({ points }: { points: number }) => (heard.points = points));
  again.hear("leaders", (board: Board) => (heard.board = board));
  await until("I am back", () => heard.points !== undefined);
  assert.equal(heard.points, mine);
  const leaders = await until("the board has us", () => again.say("leaders").then(() => heard.board?.leaders));
  const ranking = [mine, ...theirs].sort((a, b) => b - a);
  assert.deepEqual(leaders.map(({ points }) => points), ranking);
});
