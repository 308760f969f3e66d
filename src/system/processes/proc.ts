import { constants, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { uptime } from "node:os";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createPacer } from "../pacing.ts";
import { findValues, type ListeningSocket, type ProcessInfo, type ProcessTable } from "./model.ts";

const TICKS_PER_SECOND = 100;
const PF_EXITING = 0x4;
const LISTEN = "0A";

/** Addresses as /proc/net/tcp spells them. A listener on any other cannot be reached on loopback. */
const HOSTS: Record<string, string[]> = {
  "00000000": ["127.0.0.1"],
  "0100007F": ["127.0.0.1"],
  "0000000000000000FFFF00000100007F": ["127.0.0.1"],
  "00000000000000000000000001000000": ["::1"],
  "00000000000000000000000000000000": ["::1", "127.0.0.1"],
};

/** A process may end between any two reads. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function read(path: string): string {
  return unlessGone(() => readFileSync(`/proc/${path}`, "utf8")) ?? "";
}

function readLink(pid: number, link: string): string | undefined {
  return unlessGone(() => readlinkSync(`/proc/${pid}/${link}`));
}

function listDescriptors(pid: number): string[] {
  return (unlessGone(() => readdirSync(`/proc/${pid}/fd`)) ?? []).map((descriptor) => `fd/${descriptor}`);
}

let pageBytes: number | undefined;

function stat(pid: number): ProcessInfo | undefined {
  const line = read(`${pid}/stat`);
  if (!line) return undefined;
  // The name before these fields may itself hold spaces and brackets.
  const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
  const number = (index: number): number => Number(fields[index]);
  return {
    pid,
    parent: number(1),
    session: number(3),
    startTime: String(fields[19]),
    // A main thread can exit before the others, which still hold the sockets.
    zombie: fields[0] === "Z" && number(17) <= 1,
    exiting: (number(6) & PF_EXITING) !== 0,
    get usage() {
      pageBytes ??= 1024 * Number(read("self/smaps").match(/KernelPageSize:\s+(\d+)/)?.[1] ?? 4);
      return { memoryBytes: number(21) * pageBytes, cpuSeconds: (number(11) + number(12)) / TICKS_PER_SECOND };
    },
  };
}

function listeningSockets(): Map<string, Omit<ListeningSocket, "pid">> {
  const sockets = new Map<string, Omit<ListeningSocket, "pid">>();
  for (const row of `${read("net/tcp")}${read("net/tcp6")}`.split("\n")) {
    if (!row.includes(` ${LISTEN} `)) continue;
    const [, local = "", , state, , , , , , inode] = row.trim().split(/\s+/);
    const [address = "", port = ""] = local.split(":");
    if (state !== LISTEN) continue;
    sockets.set(`socket:[${inode}]`, { port: Number.parseInt(port, 16), hosts: HOSTS[address] ?? [] });
  }
  return sockets;
}

function allPids(): number[] {
  return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? Number(name) : []));
}

function commandLine(pid: number): string[] {
  return read(`${pid}/cmdline`).split("\0").filter(Boolean);
}

export const procTable: ProcessTable = {
  bootId: async () => read("sys/kernel/random/boot_id").trim(),
  list: async () => allPids().flatMap((pid) => stat(pid) ?? []),
  get: async (pid) => stat(pid),
  commandLine: async (pid) => commandLine(pid),
  commandLines: async () => new Map(allPids().map((pid) => [pid, commandLine(pid)])),
  startedAt: ({ startTime }) => Math.round(Date.now() - 1000 * (uptime() - Number(startTime) / TICKS_PER_SECOND)),
  directory: async (pid) => readLink(pid, "cwd"),
  readVariable: async (pids, name) =>
    new Map(pids.map((pid) => [pid, findValues(read(`${pid}/environ`).split("\0"), name)])),
  async isAnyOpen(folders) {
    for (const pid of allPids()) {
      const links = ["cwd", ...listDescriptors(pid)].flatMap((link) => readLink(pid, link) ?? []);
      if (links.some((path) => folders.some((folder) => `${path}/`.startsWith(`${folder}/`)))) return true;
      await nextTurn();
    }
    return false;
  },
  async listWritten(folder) {
    const written: string[] = [];
    const pace = createPacer();
    for (const pid of allPids()) {
      for (const descriptor of listDescriptors(pid)) {
        const path = readLink(pid, descriptor);
        // The link's own mode says how the file was opened.
        const mode = path?.startsWith(`${folder}/`) && unlessGone(() => lstatSync(`/proc/${pid}/${descriptor}`).mode);
        if (path && mode && mode & constants.S_IWUSR) written.push(path);
      }
      await pace();
    }
    return written;
  },
  async listeners(pids) {
    const sockets = listeningSockets();
    return pids.flatMap((pid) =>
      listDescriptors(pid).flatMap((descriptor) => {
        const socket = sockets.get(readLink(pid, descriptor) ?? "");
        return socket ? { pid, ...socket } : [];
      }),
    );
  },
};
