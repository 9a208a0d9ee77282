// The list of sessions, with its search, kick and ban.
import { type Arguments, run, type Session, wordsOf } from "./api.js";
import { showWorld } from "./map.js";
import { act, button, duration, element, find, keyedList, poll, setText } from "./page.js";

const SHOWN_MAX = 100;
const search = find("#search", HTMLInputElement);
const count = find("#session-count", HTMLElement);

/** A word such as map:town is one of the command's filters. Any other is a part of the name. */
function filterOf(text: string): Arguments {
  const filter: Arguments = { limit: SHOWN_MAX };
  for (const word of text.split(/\s+/)) {
    const [, field = "account", value = word] = /^(map|table|world|shard|gateway|state|address):(.*)$/.exec(word) ?? [];
    if (value) filter[field] = value;
  }
  return filter;
}

const list = keyedList<Session>(find("#sessions", HTMLElement), (session) => {
  const name = `dbid:${session.dbid}`;
  const state = element("span", "");
  const place = button("link", "", () => session.world && showWorld(session.world, session.name));
  const [shard, gateway, address] = [element("td", ""), element("td", ""), element("td", "")];
  const online = element("td", "number");
  const kick = button("", "Kick", () =>
    act("kick", session.name, "The character is saved and logged out, and may log in again.", { name }).then(refresh),
  );
  const ban = button("", "Ban", () =>
    act("ban", session.name, "The account is logged out everywhere, and kept out.", { name }).then(refresh),
  );
  const title = element("th", "", element("bdi", "", session.name));
  const start = [title, element("td", "", state), element("td", "", place)];
  return {
    node: element("tr", "", ...start, shard, gateway, address, online, element("td", "actions", kick, ban)),
    update(latest) {
      session = latest;
      state.className = `badge ${latest.state === "playing" ? "good" : "waiting"}`;
      setText(state, latest.state);
      setText(place, latest.map);
      setText(shard, latest.shard);
      setText(gateway, latest.gateway);
      setText(address, latest.address);
      setText(online, duration((Date.now() - latest.since) / 1000));
    },
  };
});

const refresh = poll(2000, async () => {
  try {
    const { sessions } = await run("sessions", filterOf(search.value));
    list(sessions);
    const amount = sessions.length < SHOWN_MAX ? String(sessions.length || "none") : `the first ${SHOWN_MAX}`;
    setText(count, `${amount} ${search.value.trim() ? "found" : "online"}`);
  } catch (error) {
    list([]);
    setText(count, wordsOf(error));
  }
});
search.addEventListener("input", refresh);
