// The TypeScript client against proto/vectors.json, and against a server that says just what a test tells it to.
import { Client, Code, type Credentials, type Fields, type Name, type Options } from "@gatehold/client";
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { test, type TestContext } from "node:test";
import { WebSocketServer, type WebSocket } from "ws";
import { Conversation } from "../../proto/ts/src/conversation.js";
import { encodeFrame, FrameReader, type Frame } from "../../proto/ts/src/messages.js";
import type { Seen } from "../../proto/ts/src/view.js";
import { TOP, until } from "./cluster.js";

interface Vector {
  hex: string;
  type: Name | null;
  seq: number;
  fields: Record<string, unknown>;
  changes: string[][];
  view: unknown[];
}

const vectors = JSON.parse(readFileSync(`${TOP}/proto/vectors.json`, "utf8")) as {
  requests: Vector[];
  opening: Vector[];
  cases: { name: string; frames: Vector[] }[];
};

/** A decoded message as the vectors write it. */
function plain(value: unknown): unknown {
  if (typeof value === "bigint") return value ? String(value) : 0;
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value ?? {})
      .map(([name, field]) => [name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), plain(field)] as const)
      .filter(([name, field]) => !name.startsWith("$") && field && !(Array.isArray(field) && !field.length)),
  );
}

test("requests are encoded to the bytes of the vectors", () => {
  for (const { hex, type, seq, fields } of vectors.requests) {
    const named = Object.entries(fields).map(([name, value]): [string, unknown] => [
      name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()),
      typeof value === "string" ? Buffer.from(value) : value,
    ]);
    assert.equal(Buffer.from(encodeFrame(type as "Ping", Object.fromEntries(named), seq)).toString("hex"), hex);
  }
});

for (const { name, frames } of vectors.cases) {
  test(`${name}, whole or a byte at a time`, () => {
    for (const piece of [Infinity, 1]) {
      const told: [string, unknown][] = [];
      const talk = new Conversation({ guest: true }, () => undefined, (...event) => told.push(event));
      talk.begin();
      for (const frame of [...vectors.opening, ...frames]) {
        told.length = 0;
        const bytes = Buffer.from(frame.hex, "hex");
        for (let at = 0; at < bytes.length; at += piece) talk.receive(bytes.subarray(at, at + piece));
        const messages = told.filter(([event]) => event === frame.type).map(([, message]) => plain(message));
        const changes = told.filter(([event]) => event !== frame.type);
        const view = [...talk.view].sort((a, b) => Number(a.uid - b.uid));
        assert.deepEqual(messages, frame.type ? [frame.fields] : []);
        assert.deepEqual(changes.map(([how, who]) => [how, String((who as Seen).uid)]).sort(), frame.changes.sort());
        assert.deepEqual(view.map(({ uid, x, y, look }) => [String(uid), x, y, look.name]), frame.view);
      }
    }
  });
}

async function scripted(t: TestContext, options: Partial<Options> = {}, login: Credentials = { guest: true }) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const heard: Frame[] = [];
  let latest: WebSocket | undefined;
  server.on("connection", (socket) => {
    const reader = new FrameReader();
    latest = socket.on("message", (bytes: Buffer) => {
      reader.add(bytes);
      heard.push(reader.take() as Frame);
    });
  });
  const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = new Client(url, login, { backoffMs: 5, ...options });
  t.after(() => {
    client.close();
    server.close();
  });
  const hear = async () => plain((await until("the server hears a frame", () => heard.shift())).message);
  const say = <N extends Name>(name: N, fields: Fields<N>, seq = 0) => latest?.send(encodeFrame(name, fields, seq));
  const admit = async (fields: Fields<"Welcome"> = {}) => {
    const sent = await hear();
    say("Welcome", fields, 1);
    await until("the client plays", () => client.state === "playing");
    return sent;
  };
  return { client, hear, say, admit, cut: () => latest?.terminate() };
}

test("a reply settles its own request, in whatever order", async (t) => {
  const { client, say, admit } = await scripted(t);
  await admit();
  const [first, second] = [client.request("Revive", {}), client.request("Revive", {})];
  say("Error", { code: Code.BUSY, message: "Busy." }, 3);
  say("Done", {}, 2);
  await assert.rejects(second, { fate: "refused", code: Code.BUSY, message: "Busy." });
  assert.equal((await first)?.$typeName, "gh.Done");
  await assert.rejects(client.request("Ping", { echo: new Uint8Array(4096) }), { code: Code.TOO_LARGE });
});

test("a lost connection is resumed by token, and tells which requests were stored", async (t) => {
  const { client, hear, admit, cut } = await scripted(t, {}, { account: "Mira", password: "secret words" });
  await admit({ token: "pass", connection: 7 });
  const stored = client.request("Revive", {});
  const voided = assert.rejects(client.request("Revive", {}), { fate: "voided" });
  await hear();
  await hear();
  cut();
  assert.deepEqual(await admit({ stored: 2 }), { version: 1, token: "pass", resumes: 7 });
  assert.equal(await stored, undefined);
  await voided;
  assert.equal(client.token, "pass");
});

test("after a shard's crash, requests past Welcome.voided still get their replies", async (t) => {
  const { client, say, admit } = await scripted(t);
  await admit();
  const ask = () => client.request("Revive", {});
  const [stored, voided, repeated, later] = [ask(), ask(), client.request("Ping", {}), ask()];
  say("Welcome", { stored: 2, voided: 4 });
  say("Pong", {}, 4);
  say("Done", {}, 5);
  await assert.rejects(voided, { fate: "voided" });
  assert.equal(await stored, undefined);
  assert.equal((await repeated)?.$typeName, "gh.Pong");
  assert.equal((await later)?.$typeName, "gh.Done");
});

for (const code of [Code.REPLACED, Code.KICKED, Code.BANNED]) {
  test(`nobody resumes after ${Code[code]}`, async (t) => {
    const { client, say, admit } = await scripted(t);
    await admit({ token: "pass" });
    const ended = new Promise((resolve) => client.on("ended", resolve));
    const waiting = client.request("Revive", {});
    say("Error", { code, message: "Go." });
    await assert.rejects(waiting, { fate: "unknown" });
    assert.deepEqual(await ended, { code, reason: "Go." });
    assert.equal(client.state, "ended");
  });
}

test("a login is repeated after RETRY or a full gateway, and not after a refusal", async (t) => {
  const { client, hear, say } = await scripted(t);
  assert.deepEqual(await hear(), { version: 1, guest: true });
  say("Error", { code: Code.RETRY }, 1);
  assert.deepEqual(await hear(), { version: 1, guest: true });
  say("Error", { code: Code.FULL });
  assert.deepEqual(await hear(), { version: 1, guest: true });
  say("Error", { code: Code.NO_SUCH_MAP }, 1);
  await until("the client ends", () => client.state === "ended");
});

test("a registration whose answer was lost becomes a login", async (t) => {
  const { hear, say, admit, cut } = await scripted(t, {}, { account: "Mira", password: "words", create: true });
  await hear();
  cut();
  await hear();
  say("Error", { code: Code.NAME_TAKEN }, 1);
  assert.deepEqual(await admit(), { version: 1, account: "Mira", password: "words" });
});

test("heartbeats go out unseen", async (t) => {
  const { client, hear, say, admit } = await scripted(t, { pingMs: 10 });
  await admit();
  const seen: string[] = [];
  for (const name of ["Pong", "Notice"] as const) client.on(name, () => seen.push(name));
  assert.deepEqual(await hear(), {});
  say("Pong", {}, 2);
  say("Notice", {});
  await until("the Notice comes", () => seen.length);
  assert.deepEqual(seen, ["Notice"]);
});

test("a queued login keeps pinging", async (t) => {
  const { client, hear, say } = await scripted(t, { pingMs: 10 });
  await hear();
  const queued = new Promise((resolve) => client.on("Queued", ({ place }) => resolve(place)));
  say("Queued", { place: 3 });
  assert.equal(await queued, 3);
  assert.deepEqual(await hear(), {});
  assert.equal(client.state, "connecting");
});

test("a silent server is given up, and tried again", async (t) => {
  const { client } = await scripted(t, { silenceMs: 20 });
  const reasons: string[] = [];
  client.on("disconnected", ({ reason }) => reasons.push(reason));
  await until("it has tried twice", () => reasons.length > 1);
  assert.equal(reasons[1], "The server does not answer.");
});
