// The processes with their worlds, and the plots of their load.
import { type Process, run, type World } from "./api.js";
import { offerWorlds, showWorld, worldTitle } from "./map.js";
import { act, button, duration, element, find, keyedList, setText, swatch } from "./page.js";
import { Plot } from "./plot.js";

const COLOURS = ["#63b3ff", "#5fd39a", "#b692ff", "#ff9d66", "#f283c0", "#5fd0d8", "#c9d45c"];
const ROLES = ["world", "gateway", "login", "redis"];
const WORLDS_SHOWN_MAX = 8; // For each shard. The map's own list has them all.

interface Shown extends Process {
  tickMs: number | undefined;
  worlds: World[];
}

const playersPlot = new Plot(find("#players-plot", HTMLCanvasElement), 1);
const tickPlot = new Plot(find("#tick-plot", HTMLCanvasElement), 0.01);
let before: Shown[] = [];

function colourOf(shard: Process): string {
  return COLOURS[Number(shard.id.replace(/\D/g, "")) % COLOURS.length] ?? "";
}

function milliseconds(value: number | undefined): string {
  return value === undefined ? "–" : `${value.toFixed(value < 10 ? 2 : 0)} ms`;
}

function worldChip(world: World) {
  const node = button("chip", worldTitle(world), () => showWorld(world.id));
  const players = node.appendChild(element("b", ""));
  return { node, update: (latest: World) => setText(players, latest.players.toLocaleString()) };
}

const list = keyedList<Shown>(find("main table", HTMLElement), (process) => {
  const { id, role } = process;
  const state = element("span", "");
  const [players, tick, up] = [element("td", "number"), element("td", "number"), element("td", "number")];
  const drain = button("", "Drain", () =>
    act("drain", id, "Its players move to other processes, and then it stops. Nothing replaces it.", { id }),
  );
  const name = element("th", "", swatch(role === "world" ? colourOf(process) : "#46536b"), id);
  const cells = [name, element("td", "", state), players, tick, up, element("td", "actions", drain)];
  const [chips, others] = [element("span", ""), element("small", "")];
  const worlds = element("td", "chips", chips, others);
  const listWorlds = keyedList(chips, worldChip);
  name.title = process.host ?? "";
  worlds.colSpan = cells.length;
  return {
    node: element("tbody", "", element("tr", "", ...cells), element("tr", "worlds", worlds)),
    update(latest) {
      const busiest = [...latest.worlds].sort((a, b) => b.players - a.players).slice(0, WORLDS_SHOWN_MAX);
      state.className = `badge ${latest.state === "ready" ? "good" : "waiting"}`;
      setText(state, latest.state);
      setText(players, role === "world" || role === "gateway" ? latest.players.toLocaleString() : "");
      setText(tick, role === "redis" ? "" : milliseconds(latest.tickMs));
      setText(up, latest.uptime_s === undefined ? "" : duration(latest.uptime_s));
      drain.hidden = role === "redis" || latest.state !== "ready";
      worlds.hidden = !busiest.length;
      listWorlds(busiest.sort((a, b) => a.id - b.id));
      setText(others, latest.worlds.length > busiest.length ? `and ${latest.worlds.length - busiest.length} more` : "");
    },
  };
});

/** The mean since the process's last report. */
function tickMsOf(process: Process): number | undefined {
  const earlier = before.find((each) => each.id === process.id);
  const ticks = (process.ticks ?? 0) - (earlier?.ticks ?? 0);
  return ticks > 0 ? ((process.tick_time_us ?? 0) - (earlier?.tick_time_us ?? 0)) / ticks / 1000 : earlier?.tickMs;
}

/** Returns what keeps players out, if anything does. */
export async function refreshProcesses(): Promise<string | undefined> {
  const [status, { worlds }] = await Promise.all([run("status"), run("worlds")]);
  const processes = status.processes
    .map((each) => ({ ...each, tickMs: tickMsOf(each), worlds: worlds.filter((world) => world.shard === each.id) }))
    .sort((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role));
  const shards = processes.filter((each) => each.role === "world");
  list((before = processes));
  offerWorlds(worlds);

  setText(find("#players", HTMLElement), status.sessions.toLocaleString());
  setText(find("#players-note", HTMLElement), `in ${status.worlds} ${status.worlds === 1 ? "world" : "worlds"}`);
  playersPlot.add("players", "#f0b849", status.sessions);
  playersPlot.draw();
  setText(find("#tick", HTMLElement), milliseconds(Math.max(0, ...shards.map((shard) => shard.tickMs ?? 0))));
  const keys = shards.map((shard) => element("span", "", swatch(colourOf(shard)), shard.id));
  find("#tick-legend", HTMLElement).replaceChildren(...keys);
  for (const shard of shards) if (shard.tickMs !== undefined) tickPlot.add(shard.id, colourOf(shard), shard.tickMs);
  tickPlot.draw();

  const missing = ROLES.find((role) => !processes.some((each) => each.role === role && each.state === "ready"));
  return missing && `No ${missing} process is ready`;
}
