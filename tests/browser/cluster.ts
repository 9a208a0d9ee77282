// A real cluster for one test file: `gatehold up` on free ports of loopback, in a folder of its own.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export const TOP = process.env.TOP ?? ".";
export const PATIENCE_MS = 120_000;
export const run = promisify(execFile);
const GATEHOLD = join(process.env.BUILD ?? "build", "gatehold");

type Maybe<T> = T | undefined | null | false;

/** Polls until `probe` gives something truthy. */
export async function until<T>(what: string, probe: () => Maybe<T> | Promise<Maybe<T>>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; ) {
    const found = await probe();
    if (found) return found;
    await sleep(25);
  }
  throw new Error(`Gave up waiting until ${what}`);
}

async function freePorts(count: number): Promise<string[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => String((server.address() as AddressInfo).port));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** A Tiled map from a drawing, in which # is a wall, and its objects at tiles. */
export function tiledMap(rows: string[], things: [type: string, name: string, x: number, y: number][] = []): string {
  const size = { width: rows[0]?.length, height: rows.length };
  const data = Array.from(rows.join(""), (tile) => Number(tile === "#"));
  const objects = things.map(([type, name, x, y]) => ({ type, name, x: x * 32, y: y * 32, width: 32, height: 32 }));
  const layers = [{ type: "tilelayer", name: "collision", ...size, data }, { type: "objectgroup", objects }];
  return JSON.stringify({ type: "map", orientation: "orthogonal", tilewidth: 32, tileheight: 32, ...size, layers });
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** `game` holds the files of a game folder by their paths. Without it, the demo is played. */
export async function startCluster(game?: Record<string, string>, options: string[] = []) {
  const folder = mkdtempSync(join(tmpdir(), "gatehold-"));
  const dir = ["--dir", join(folder, "data")];
  for (const [path, text] of Object.entries(game ?? {})) {
    mkdirSync(dirname(join(folder, "game", path)), { recursive: true });
    writeFileSync(join(folder, "game", path), text);
  }
  const [port = "", webPort = "", adminPort = ""] = await freePorts(3);
  const ports = ["--port", port, "--web-port", webPort, "--admin-port", adminPort];
  const up = spawn(GATEHOLD, ["up", ...dir, ...ports, ...(game ? ["--game", join(folder, "game")] : []), ...options]);
  const exited = once(up, "exit");
  let output = "";
  for (const stream of [up.stdout, up.stderr]) stream.on("data", (bytes: Buffer) => (output += bytes.toString()));
  process.on("exit", () => up.kill());
  await until("the cluster is ready", () => /ready[^]*Ctrl-C/.test(output) || up.exitCode !== null);
  assert.equal(up.exitCode, null, output);

  const command = async (...words: string[]) => (await run(GATEHOLD, [...words, ...dir])).stdout;
  return {
    folder,
    command,
    /** The two links that it printed. */
    page: /Play in a browser +(\S+)/.exec(output)?.[1] ?? "",
    console: /Admin console +(\S+)/.exec(output)?.[1] ?? "",
    socket: `ws://127.0.0.1:${webPort}/ws`,
    /** Kills the processes of that role that have players. */
    async kill(role: "world" | "gateway") {
      const busy = await until(`a ${role} process has players`, async () => {
        const status = JSON.parse(await command("status", "--json")) as {
          processes: { role: string; pid: number; players: number }[];
        };
        const found = status.processes.filter((one) => one.role === role && one.players > 0);
        return found.length ? found : undefined;
      });
      for (const { pid } of busy) process.kill(pid, "SIGKILL");
    },
    async stop() {
      up.kill();
      const [status] = (await exited) as [number];
      rmSync(folder, { recursive: true });
      assert.equal(status, 0, output);
    },
  };
}
