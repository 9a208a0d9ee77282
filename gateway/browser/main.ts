// Logs in as a guest, and names who is in view.
import { Client } from "@gatehold/client";

const client = new Client(`${location.origin.replace(/^http/, "ws")}/ws`, { guest: true });
client.on("Tick", () => document.querySelector("p")?.replaceChildren([...client.view].map((e) => e.look.name).join()));
