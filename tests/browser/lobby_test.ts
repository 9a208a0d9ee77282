// The browser game on a developer's own maps, with no script: getting in, walking, and coming back.
import assert from "node:assert/strict";
import { test } from "node:test";
import { complaints, openPage, Player, startChromium, stepsOf } from "./chromium.js";
import { startCluster, tiledMap, until } from "./cluster.js";

const YARD = ["########", "########", "##....##", "##....##", "########", "########"];

test("a game of maps alone", async (t) => {
  const maps = { "maps/attic.json": tiledMap([".."]), "maps/yard.json": tiledMap(YARD) };
  const [cluster, browser] = await Promise.all([startCluster(maps, ["--players-max", "1"]), startChromium()]);
  t.after(() => Promise.all([browser.close(), cluster.stop()]));
  const step = stepsOf(t);
  const ann = new Player(await openPage(browser, `${cluster.page}?map=nowhere`));
  const { page } = ann;

  await step("a map that is not there is refused in words", async () => {
    await ann.press("#title", "Play as a guest");
    await ann.sees("#news", /map/);
  });

  await step("the address names the map and the table", async () => {
    await page.goto(`${cluster.page}?map=yard&table=7`);
    await ann.enter();
    await ann.sees("#place b", "yard");
    assert.match(await cluster.command("worlds", "--json"), /"table": ?7\b/);
  });

  await step("the keys walk until a wall, and a click walks to its tile", async () => {
    for (const key of ["a", "ArrowUp"]) await page.keyboard.down(key);
    await ann.reaches(2, 2);
    for (const key of ["a", "ArrowUp"]) await page.keyboard.up(key);
    await ann.clickTile(3, 1);
    await ann.reaches(5, 3);
  });

  await step("open tiles are drawn as grass, and blocked ones as walls", async () => {
    const greenness = async (dx: number, dy: number) => {
      const [, green = 0, blue = 0] = await ann.colourAt(dx, dy);
      return green - blue;
    };
    await until("both are drawn", async () => (await greenness(-2, -1)) > 40 && (await greenness(1, -1)) < 10);
  });

  await step("play goes on by itself after the gateway is killed", async () => {
    await cluster.kill("gateway");
    await page.keyboard.down("a");
    await ann.reaches(2, 3);
    await page.keyboard.up("a");
  });

  await step("a guest comes back after a reload, and can become an account", async () => {
    await page.reload();
    await ann.enter(`Continue as ${ann.name}`);
    await ann.reaches(2, 3);
    await page.reload();
    await page.getByText("Use an account").click();
    await page.getByLabel("Name").fill("Annika");
    await page.getByLabel("Password").fill("a long enough password");
    await ann.enter("Register");
    await ann.reaches(2, 3);
    assert.equal(ann.name, "Annika");
    assert.equal(await page.evaluate("localStorage.length"), 0);
  });

  await step("a full world shows the queue, and lets the next one in", async () => {
    const bo = new Player(await openPage(browser, cluster.page));
    await bo.press("#title", "Play as a guest");
    await bo.sees("#news", "number 1 in the queue");
    await cluster.command("kick", ann.name);
    await bo.sees("#vitals", "guest");
  });

  assert.deepEqual(complaints, []);
});
