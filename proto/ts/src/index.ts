// The package @gatehold/client.
export * from "../generated/all.js";
export { Client, type Options } from "./client.js";
export { RequestError, type Credentials, type Events, type Farewell, type Fate } from "./conversation.js";
export type { AnyMessage, Fields, Messages, Name } from "./messages.js";
export type { Seen } from "./view.js";
