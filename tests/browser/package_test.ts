// The npm package, in a project outside the checkout and against a real cluster.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PATIENCE_MS, run, startCluster, tiledMap, TOP } from "./cluster.js";

const TYPED = `import { Client } from "@gatehold/client";
const client = new Client("", { guest: true });
client.on("Welcome", (welcome) => welcome.uid satisfies bigint);
void client.request("PickUp", { uid: 1n });
// @ts-expect-error
void client.request("PickUp", { uid: "sword" });
// @ts-expect-error
client.on("Welcom", () => {});
`;

test("the package installs elsewhere, is typed, and its example plays", async (t) => {
  const cluster = await startCluster({ "maps/yard.json": tiledMap(Array<string>(8).fill("........")) });
  t.after(() => cluster.stop());
  const project = { cwd: join(cluster.folder, "project"), timeout: PATIENCE_MS };
  const modules = join(TOP, "proto/ts/node_modules");
  mkdirSync(project.cwd);
  writeFileSync(join(project.cwd, "package.json"), '{"type": "module"}');
  writeFileSync(join(project.cwd, "typed.ts"), TYPED);
  copyFileSync(join(TOP, "proto/ts/example.js"), join(project.cwd, "example.js"));

  const file = (await run(join(TOP, "proto/ts/pack"), [cluster.folder])).stdout.trim();
  const needs = ["ws", "@bufbuild/protobuf"].map((name) => join(modules, name)); // So that no registry is asked.
  await run("npm", ["install", "--offline", "--install-links", "--ignore-scripts", file, ...needs], project);
  const strictly = "--noEmit --strict --skipLibCheck --target es2022 --lib es2022 --module nodenext".split(" ");
  await run(join(modules, "typescript/bin/tsc"), [...strictly, "typed.ts"], project);
  const { stdout } = await run("node", ["example.js", cluster.socket], project);
  assert.match(stdout, /^You are (.+), in yard\n\1 is here\nArrived\n/);
});

test("the manual shows that example", () => {
  const read = (path: string) => readFileSync(join(TOP, path), "utf8");
  assert.ok(read("docs/clients.md").includes(read("proto/ts/example.js")));
});
