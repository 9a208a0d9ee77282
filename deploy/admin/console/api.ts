// The admin port's commands (docs/admin.md), and the token that they need.

export interface Process {
  id: string;
  role: "gateway" | "login" | "world" | "redis";
  state: string;
  players: number;
  uptime_s?: number;
  host?: string;
  ticks?: number;
  tick_time_us?: number;
}

export interface World {
  id: number;
  map: string;
  table: number;
  shard: string;
  players: number;
}

export interface Session {
  id: number;
  name: string;
  dbid: number;
  state: string;
  map: string;
  world: number | "";
  shard: string;
  gateway: string;
  address: string;
  since: number;
}

export interface Survey {
  width: number;
  height: number;
  scale: number;
  sampled: boolean;
  players: [x: number, y: number, name: string][];
  others: [x: number, y: number, kind: number][];
  walls?: string[];
}

interface Results {
  status: { processes: Process[]; sessions: number; worlds: number };
  worlds: { worlds: World[] };
  sessions: { sessions: Session[] };
  map: Survey;
  kick: { message: string };
  ban: { message: string };
  drain: { message: string };
}

export type Arguments = Record<string, string | number | boolean>;

/** The link's fragment is never sent to a server. It is moved to this tab's storage, out of sight. */
function adoptLinkToken(): void {
  const token = /^#token=(.+)$/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", location.pathname);
  setToken(token);
}

adoptLinkToken();
addEventListener("hashchange", adoptLinkToken);

export function setToken(token: string): void {
  sessionStorage.setItem("token", token.replace(/[^!-~]/g, ""));
}

export function hasToken(): boolean {
  return Boolean(sessionStorage.getItem("token"));
}

/** Throws the server's own words. A token that it does not take is forgotten. */
export async function run<Name extends keyof Results>(name: Name, given: Arguments = {}): Promise<Results[Name]> {
  const token = sessionStorage.getItem("token") ?? "";
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify(given),
  }).catch(() => {
    throw new Error("The admin port does not answer");
  });
  if (response.status === 401 && token === sessionStorage.getItem("token")) setToken("");
  const result: unknown = await response.json();
  if (!response.ok) throw new Error((result as { error: string }).error);
  return result as Results[Name];
}

export function wordsOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
