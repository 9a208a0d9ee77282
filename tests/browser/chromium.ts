// Real Chromium, and a player in it who does only what a person can: click, type and read the page.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { TestContext } from "node:test";
import { chromium, type Browser, type Locator, type Page } from "playwright-core";
import { PATIENCE_MS } from "./cluster.js";

const SIZE = { width: 960, height: 600 };
const TILE_PIXELS = 44; // At that size.

/** $CHROMIUM, or else the one on the PATH. */
export function startChromium(): Promise<Browser> {
  const onPath = process.env.PATH?.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath?.find(existsSync);
  assert.ok(executablePath, "chromium is not installed");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: PATIENCE_MS });
}

/** Script errors, breaches of the page's policy, and requests to anywhere else. There should be none. */
export const complaints: string[] = [];

export async function openPage(browser: Browser, url: string): Promise<Page> {
  const page = await browser.newPage({ viewport: SIZE });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => complaints.push(error.stack ?? error.message));
  page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && complaints.push(line.text()));
  page.on("request", (request) => request.url().startsWith(new URL(url).origin) || complaints.push(request.url()));
  // With no GPU, sixty frames a second would take the cores from the servers.
  await page.addInitScript("window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 200)");
  await page.goto(url);
  return page;
}

/** For subtests that build on one another: once one has failed, the rest would only wait in vain. */
export function stepsOf(t: TestContext) {
  return async (name: string, step: () => Promise<void>) => {
    let passed = false;
    await t.test(name, async () => {
      await step();
      passed = true;
    });
    assert.ok(passed, name);
  };
}

export class Player {
  name = "";

  constructor(readonly page: Page) {}

  /** Presses a button of the title screen, and waits for the world. */
  async enter(way: string | RegExp = "Play as a guest"): Promise<this> {
    await this.press("#title", way);
    await this.sees("#place b", /./);
    this.name = await this.page.locator("#vitals b").innerText();
    return this;
  }

  button(region: string, name: string | RegExp): Locator {
    return this.page.locator(region).getByRole("button", { name }).first();
  }

  press(region: string, name: string | RegExp): Promise<void> {
    return this.button(region, name).click();
  }

  sees(region: string, text: string | RegExp): Promise<void> {
    return this.page.locator(region, { hasText: text }).first().waitFor();
  }

  async open(window: "Bag" | "Quests" | "Nearby"): Promise<void> {
    if (!(await this.page.locator("#window h2", { hasText: window }).count())) await this.press("#menu", window);
    await this.sees("#window h2", window);
  }

  /** `deed` is a row of the list of what is near, such as "Fight Wolf". */
  async goAnd(deed: string): Promise<void> {
    await this.open("Nearby");
    await this.press("#window", deed);
  }

  async owns(title: string, count: number): Promise<void> {
    await this.open("Bag");
    await this.button("#window", new RegExp(`^${title} ×${count}$`)).waitFor();
  }

  async say(text: string): Promise<void> {
    await this.page.getByLabel("Chat").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async tile(): Promise<[x: number, y: number]> {
    return (await this.page.locator("#place span").innerText()).split(", ").map(Number) as [number, number];
  }

  reaches(x: number, y: number): Promise<void> {
    return this.sees("#place span", new RegExp(`^${x}, ${y}$`));
  }

  /** Clicks the canvas, this many tiles from the player, once the camera has caught up. */
  async clickTile(dx: number, dy: number): Promise<void> {
    const nextFrame = "new Promise((resolve) => requestAnimationFrame(resolve))";
    for (let i = 0; i < 3; i++) await this.page.evaluate(nextFrame);
    await this.page.mouse.click(SIZE.width / 2 + dx * TILE_PIXELS, SIZE.height / 2 + dy * TILE_PIXELS);
  }

  /** The canvas's red, green and blue in the middle of a tile, counted from the player. */
  colourAt(dx: number, dy: number): Promise<number[]> {
    const read = (canvas: HTMLCanvasElement, { x, y }: { x: number; y: number }) =>
      Array.from(canvas.getContext("2d")?.getImageData(x, y, 1, 1).data ?? []);
    const point = { x: SIZE.width / 2 + dx * TILE_PIXELS, y: SIZE.height / 2 + dy * TILE_PIXELS };
    return this.page.locator("#world").evaluate(read, point);
  }
}
