// The admin console in real Chromium, on a real cluster.
import { Client, Code } from "@gatehold/client";
import assert from "node:assert/strict";
import { test } from "node:test";
import { complaints, openPage, startChromium } from "./chromium.js";
import { startCluster, tiledMap, until } from "./cluster.js";

const MARKUP = "<img src=x onerror=alert(1)>";

test("an admin signs in, finds a player, and bans, kicks and drains", async (t) => {
  const cluster = await startCluster({ "maps/yard.json": tiledMap(["####", "#..#", "#..#", "####"]) });
  const browser = await startChromium();
  const endings = new Map<string, { code: Code; reason: string }>();
  const clients = ["Mira", "Bo", "Cy"].map((account) => {
    const client = new Client(cluster.socket, { account, password: "secret", create: true });
    client.on("ended", (ending) => endings.set(account, ending));
    return client;
  });
  t.after(async () => {
    for (const client of clients) client.close();
    await browser.close();
    await cluster.stop();
  });
  const [address = "", token = ""] = cluster.console.split("#token=");
  const page = await openPage(browser, `${address}#token=${"0".repeat(token.length)}`);
  const press = async (row: string, label: string) => {
    await page.getByRole("row", { name: row }).getByRole("button", { name: label, exact: true }).click();
    return () => page.getByRole("dialog").getByRole("button", { name: label }).click();
  };

  await page.getByText("That token is not this cluster's").waitFor();
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.locator("#players", { hasText: "3" }).waitFor();
  assert.equal(page.url(), address);
  await page.getByText("4 × 4 tiles").waitFor();
  const colours = await page.locator("#map").evaluate((canvas: HTMLCanvasElement) => {
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    return [...new Set(new Uint32Array(new Uint8Array(pixels).buffer))];
  });
  assert.ok(colours.includes(0xff695042) && colours.includes(0xff49b8f0), "the map has no walls or no players");

  await page.getByLabel("Search sessions").fill("MIR map:yard");
  await page.getByText("1 found").waitFor();
  await press("Mira", "Kick");
  await page.getByRole("button", { name: "Cancel" }).click();
  const ban = await press("Mira", "Ban");
  await page.getByLabel("What the player is told").fill(MARKUP);
  await ban();
  await page.getByText("Banned Mira for 1h").waitFor();
  const { code, reason } = await until("Mira is out", () => endings.get("Mira"));
  assert.deepEqual([code, reason], [Code.BANNED, MARKUP]);

  await page.getByLabel("Search sessions").fill("world:<b>1</b>");
  await page.getByText('not "<b>1</b>"').waitFor();
  await page.getByLabel("Search sessions").fill("");
  await (await press("Bo", "Kick"))();
  assert.equal((await until("Bo is out", () => endings.get("Bo"))).code, Code.KICKED);

  const shardOfCy = async () => /world-\d+/.exec(await cluster.command("sessions", "--account", "cy"))?.[0] ?? "";
  const shard = await shardOfCy();
  await (await press(shard, "Drain"))();
  await page.locator("#toasts .done", { hasText: shard }).waitFor();
  assert.notEqual(await shardOfCy(), shard);
  await (await press("gateway-1", "Drain"))();
  await page.locator("#toasts .failed", { hasText: "nowhere to go" }).waitFor();
  assert.ok(!endings.has("Cy"));
  assert.deepEqual(complaints, []);
});
