// A second mark of a process tree, for a daemon that clears its environment or writes its title over it, as Redis and
// nginx do. It is the limit on file locks, which Linux hands down to every descendant and has not enforced since 2.4.
import { readFileSync } from "node:fs";
import { digest } from "../secrets.ts";

const RLIMIT_LOCKS = 10;

function limitFor(mark: string): bigint {
  return BigInt(`0x1${digest(mark).slice(0, 14)}`);
}

type Limits = Record<"getrlimit" | "setrlimit", (resource: number, softAndHard: BigUint64Array) => number>;

async function loadLimits(): Promise<Limits> {
  const { dlopen } = await import("bun:ffi");
  const signature = { args: ["i32", "ptr"], returns: "i32" } as const;
  return dlopen("libc.so.6", { getrlimit: signature, setrlimit: signature }).symbols;
}

let limits: Promise<Limits> | undefined;

/** Calls `spawn`, whose child inherits the mark. Under Deno, and on other systems, it gets none. */
export type MarkedSpawn = <T>(spawn: () => T) => T;

export async function prepareLimitMark(mark: string | undefined): Promise<MarkedSpawn> {
  if (!mark || "Deno" in globalThis || process.platform !== "linux") return (spawn) => spawn();
  limits ??= loadLimits();
  const { getrlimit, setrlimit } = await limits;
  return (spawn) => {
    const own = new BigUint64Array(2);
    if (getrlimit(RLIMIT_LOCKS, own) !== 0) return spawn();
    // Set on the child afterwards, it would miss what the child starts first.
    setrlimit(RLIMIT_LOCKS, own.with(0, limitFor(mark)));
    try {
      return spawn();
    } finally {
      setrlimit(RLIMIT_LOCKS, own);
    }
  };
}

/** Undefined for a process that has no such limit or is gone, and on other systems. */
export function readLimitMark(pid: number): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/limits`, "utf8").match(/^Max file locks +(\d+)/m)?.[1];
  } catch {
    return undefined;
  }
}

export function toLimitMark(mark: string): string {
  return String(limitFor(mark));
}
