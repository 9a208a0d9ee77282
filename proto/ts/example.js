// Logs in as a guest, walks to tile 3, 4 and logs out.
import { Client } from "@gatehold/client";

const client = new Client(process.argv[2] ?? "ws://127.0.0.1:7180/ws", { guest: true });

client.on("Welcome", ({ name, map }) => {
  console.log(`You are ${name}, in ${map}`);
  client.move(3, 4);
});
client.on("appeared", (entity) => console.log(`${entity.look.name} is here`));
const stopWatching = client.on("Tick", async () => {
  if (client.self?.x !== 3 || client.self.y !== 4) return;
  stopWatching();
  console.log("Arrived");
  await client.request("Logout", {});
});
client.on("disconnected", ({ reason }) => console.log(`${reason} Trying again.`));
client.on("ended", ({ reason }) => console.log(reason));
