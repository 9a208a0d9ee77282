// The browser game: goes from the title to play and back, and draws the frames.
import { Client, Code, type Credentials } from "@gatehold/client";
import { backdrop, BACKDROP_CENTRE } from "./backdrop.js";
import { bindControls } from "./controls.js";
import { Game } from "./game.js";
import { Hero } from "./hero.js";
import { part } from "./hud/dom.js";
import { Hud } from "./hud/hud.js";
import { Scene } from "./scene.js";
import { forget, remember, showTitle, tell } from "./title.js";

const HUD_MS = 80;

const scene = new Scene(part("canvas", "world"));
const hamlet = backdrop();
let stage = hamlet;

function play(login: Credentials): void {
  const client = new Client(new URL("ws", location.href).href.replace(/^http/, "ws"), login);
  const game = new Game(client);
  const hero = new Hero(game);
  const hud = new Hud(hero);
  const session = new AbortController();
  const timer = setInterval(() => {
    hero.update();
    if (stage === game.stage) hud.render();
  }, HUD_MS);

  tell("Connecting…", true);
  client.on("Queued", ({ place }) => tell(`The world is full. You are number ${place} in the queue.`, true));
  client.on("disconnected", ({ reason }) => tell(`${reason} Trying again…`, true));
  client.on("Welcome", ({ name }) => {
    if (stage !== game.stage) bindControls(scene, hero, hud, session.signal);
    stage = game.stage;
    document.body.className = "playing";
    // An account's token would let the next user of this browser in, and only a guest has no other way back.
    if (login.guest) remember(name, client.token);
    if (login.upgrade && login.token) forget(login.token);
  });
  client.on("ended", ({ code, reason }) => {
    session.abort();
    clearInterval(timer);
    stage = hamlet;
    if (code === Code.BAD_CREDENTIALS && !login.upgrade && client.token) forget(client.token);
    showTitle(code === Code.KICKED ? `You were kicked: ${reason}` : reason, play);
  });
}

function frame(before: number): void {
  const now = performance.now();
  requestAnimationFrame(() => frame(now));
  stage.advance(now, now - before);
  const focus = stage === hamlet ? BACKDROP_CENTRE : stage.self;
  if (focus) scene.draw(stage, focus, now);
}

showTitle("", play);
frame(performance.now());
