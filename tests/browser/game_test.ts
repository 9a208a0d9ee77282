// Two people play a small game in Chromium, from the printed link to being kicked from the admin console.
import assert from "node:assert/strict";
import { test } from "node:test";
import { complaints, openPage, Player, startChromium, stepsOf } from "./chromium.js";
import { startCluster, tiledMap } from "./cluster.js";

const MARKUP = `<img src=x onerror="document.title='run'"><b>hi</b>`;

const GAME = {
  "maps/green.json": tiledMap(Array<string>(8).fill("............"), [
    ["spawn", "start", 3, 3],
    ["npc", "elder", 4, 2],
    ["monster", "wolf", 8, 5],
    ["monster", "bear", 1, 7],
    ["npc", "seer", 2, 5],
  ]),
  "game.lua": `
    game.rules { start = { gold = 20 } }
    game.currency("gold", { title = "Gold" })
    game.item("pelt", { title = "Pelt" })
    game.item("potion", { title = "Potion", price = 7, heal = 10 })
    game.mount("pony", { title = "Pony" })
    game.skill("strike", { title = "Strike", damage = 10, cooldown = 0.2 })
    game.skill("mend", { title = "Mend", aim = "self", heal = 1, cooldown = 600 })
    game.monster("wolf", { title = "Wolf", health = 25, wander = 0, respawn = 3600, loot = { { item = "pelt" } } })
    game.monster("bear", { title = "Bear", health = 9999, attack = 9999, wander = 0 })
    game.npc("elder", { title = "Elder", text = [[${MARKUP}]], sells = { "potion" } })
    game.npc("seer", { title = "Seer" }):on("talk", function(player)
      player:tell("You chose " .. player:ask("Which way?", "Left", "Right"))
    end)
    game.quest("hunt", {
      title = "The Hunt", giver = "elder", goals = { { kill = "wolf" }, { collect = "pelt" } },
      reward = { gold = 5, pony = 1 },
    })`,
};

test("two players in a game", async (t) => {
  const [cluster, browser] = await Promise.all([startCluster(GAME), startChromium()]);
  t.after(() => Promise.all([browser.close(), cluster.stop()]));
  const step = stepsOf(t);
  const join = async () => new Player(await openPage(browser, `${cluster.page}?table=1`)).enter();
  const [ann, bo] = await Promise.all([join(), join()]);

  await step("one click each, and they see each other", async () => {
    await Promise.all([ann.open("Nearby"), bo.open("Nearby")]);
    await ann.sees("#window", bo.name);
    await bo.sees("#window", ann.name);
  });

  await step("markup in chat stays text", async () => {
    await ann.say(MARKUP);
    await bo.sees("#log p", `${ann.name}: ${MARKUP}`);
    assert.equal(await bo.page.locator("#log img").count(), 0);
    assert.equal(await bo.page.title(), "Gatehold");
  });

  await step("they form a party, and talk in it", async () => {
    await ann.press("#window", "Invite");
    await bo.press("#prompts", "Accept");
    await ann.sees("#party", bo.name);
    await bo.say("/p onwards");
    await ann.sees("#log .channel1", "onwards");
  });

  await step("a click on a person opens its quests and its shop", async () => {
    await ann.clickTile(1, -1);
    await ann.sees("#dealings .speech", MARKUP);
    await ann.press("#dealings", "Buy Potion");
    await ann.owns("Potion", 1);
    await ann.press("#dealings", "Accept quest");
    await ann.sees("#tracker", /Wolf0\/1/);
  });

  await step("she kills the monster, and picks up its loot", async () => {
    await ann.goAnd("Fight Wolf");
    await ann.sees("#tracker", /Wolf1\/1/);
    await ann.goAnd("Pick up Pelt");
    await ann.owns("Pelt", 1);
  });

  await step("she finishes the quest, and rides its reward", async () => {
    await ann.goAnd("Talk to Elder");
    await ann.press("#dealings", "Finish quest");
    await ann.owns("Pony", 1);
    await ann.sees("#window .purse", "18 Gold");
    await ann.press("#window", "Pony");
    await ann.press("#window", "Ride");
    await ann.button("#window", "Dismount").waitFor();
  });

  await step("a skill shows its cooldown", async () => {
    await bo.page.keyboard.press("2");
    await bo.sees("#skills strong", /^[1-6]\d\d$/);
  });

  await step("they play on after their shard is killed, with nothing lost", async () => {
    await cluster.kill("world");
    await ann.open("Nearby");
    // Only the world that takes over has a live wolf.
    await Promise.all([ann, bo].map((player) => player.button("#window", "Fight Wolf").waitFor()));
    await bo.goAnd("Talk to Seer");
    await bo.press("#dealings", "Right");
    await bo.sees("#log", "You chose Right");
    await ann.owns("Pony", 1);
    await ann.sees("#window .purse", "18 Gold");
    await ann.open("Quests");
    await ann.sees("#window", /The HuntFinished/);
  });

  await step("they trade", async () => {
    await ann.goAnd("Talk to Seer");
    await ann.press("#dealings", "Left");
    await ann.press("#window", "Trade");
    await bo.press("#prompts", "Accept");
    await ann.press("#dealings", "Potion");
    await bo.button("#dealings", "Potion").waitFor();
    await bo.press("#dealings", "Accept trade");
    await ann.press("#dealings", "Accept trade");
    await bo.owns("Potion", 1);
  });

  await step("he falls to a stronger monster, and revives", async () => {
    await bo.goAnd("Fight Bear");
    await bo.sees("#vitals .health", /^0 /);
    await bo.press("#prompts", "Revive");
    await bo.sees("#vitals .health", /^[1-9]/);
  });

  await step("a kick from the console ends the game, and says why", async () => {
    const admin = await openPage(browser, cluster.console);
    await admin.locator("#sessions tr", { hasText: ann.name }).getByRole("button", { name: "Kick" }).click();
    await admin.getByLabel("What the player is told").fill("<i>Time for bed</i>");
    await admin.getByRole("dialog").getByRole("button", { name: "Kick" }).click();
    await ann.sees("#news", /kicked.*<i>Time for bed<\/i>/);
    await bo.open("Nearby");
    await bo.page.locator("#window").getByText(ann.name).waitFor({ state: "detached" });
  });

  assert.deepEqual(complaints, []);
});
