// Sits down as a guest, plays one hand with its highest card first, and logs out. The fourth to sit down deals.
//
//   node player.js [URL] [TABLE]
import { Client } from "@gatehold/client";

const [url = "ws://127.0.0.1:7180/ws", table = "1"] = process.argv.slice(2);
const client = new Client(url, { guest: true, map: "parlour", tableId: Number(table) });

// A refusal needs no care here: the table shows itself again after every card, and after every Welcome.
const say = (name, body) => client.say(name, body).catch(({ message }) => console.log(message));
let hasScored = false;

client.hear("waiting", () => hasScored || say("deal"));
client.hear("hand", ({ seat, turn, cards }) => seat === turn && say("play", { card: Math.max(...cards) }));
client.hear("trick", ({ pile }) => console.log(`The trick was ${pile.map(({ card }) => card).join(", ")}`));
client.hear("score", ({ tricks }) => {
  hasScored = true;
  console.log(`I took ${tricks}`);
  client.request("Logout", {}).catch(() => client.close());
});
client.on("ended", ({ reason }) => console.log(reason));
