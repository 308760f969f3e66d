import { execFile } from "node:child_process";
import { findValues, type ListeningSocket, type ProcessInfo, type ProcessTable } from "./model.ts";

/** Both tools exit 1 when a process is gone, which is no fault here. */
function run(program: string, args: string[]): Promise<string> {
  const env = { PATH: "/bin:/usr/bin:/sbin:/usr/sbin", LC_ALL: "C", TZ: "UTC" };
  return new Promise((resolve) => {
    execFile(program, args, { env, maxBuffer: 64 * 1024 * 1024, timeout: 10_000 }, (_error, stdout) => resolve(stdout));
  });
}

async function query(selection: string[]): Promise<ProcessInfo[]> {
  const columns = ["pid", "ppid", "pgid", "stat", "lstart"].flatMap((column) => ["-o", `${column}=`]);
  return (await run("ps", [...selection, ...columns])).split("\n").flatMap((row) => {
    const [pid, parent, group, state, ...started] = row.trim().split(/\s+/);
    if (!state) return [];
    const zombie = state.startsWith("Z");
    return { pid: Number(pid), parent: Number(parent), session: Number(group), startTime: started.join(" "), zombie };
  });
}

/** The values of lsof's `n` fields, each with the process and the file type that it came under. */
async function openFiles(pids: number[], filter: string[]): Promise<{ pid: number; type: string; name: string }[]> {
  if (pids.length === 0) return [];
  const output = await run("lsof", ["-nP", "-a", "-p", pids.join(","), ...filter, "-Fptn"]);
  let pid = 0;
  let type = "";
  return output.split("\n").flatMap((line) => {
    if (line.startsWith("p")) pid = Number(line.slice(1));
    if (line.startsWith("t")) type = line.slice(1);
    return line.startsWith("n") ? { pid, type, name: line.slice(1) } : [];
  });
}

function reachableHosts(address: string, type: string): string[] {
  if (address === "*") return type === "IPv6" ? ["::1", "127.0.0.1"] : ["127.0.0.1"];
  return { "127.0.0.1": ["127.0.0.1"], "[::1]": ["::1"] }[address] ?? [];
}

/** For systems without /proc, such as macOS. */
export const psTable: ProcessTable = {
  canFail: true,
  bootId: async () => (await query(["-p", "1"]))[0]?.startTime ?? "",
  list: () => query(["-A"]),
  get: async (pid) => (await query(["-p", String(pid)]))[0],
  commandLine: async (pid) => (await run("ps", ["-ww", "-p", String(pid), "-o", "args="])).split(/\s+/).filter(Boolean),
  async commandLines() {
    const rows = (await run("ps", ["-A", "-ww", "-o", "pid=", "-o", "args="])).trim().split("\n");
    return new Map(rows.map((row) => row.trim().split(/\s+/)).map(([pid, ...words]) => [Number(pid), words]));
  },
  startedAt: ({ startTime }) => Date.parse(`${startTime} UTC`),
  directory: async (pid) => (await openFiles([pid], ["-d", "cwd"]))[0]?.name,
  async readVariable(pids, name) {
    const rows = (await run("ps", ["axeww", "-o", "pid=", "-o", "command="])).split("\n");
    const words = new Map(rows.map((row) => [Number.parseInt(row, 10), row.split(" ")]));
    return new Map(pids.map((pid) => [pid, findValues(words.get(pid) ?? [], name)]));
  },
  async isAnyOpen(folders) {
    const names = (await run("lsof", ["-nP", "-Fn"])).split("\n");
    // No answer at all means that lsof failed, not that nothing is open.
    return names.length < 2 || names.some((name) => folders.some((folder) => `${name}/`.startsWith(`n${folder}/`)));
  },
  async listWritten(folder) {
    const files = (await run("lsof", ["-nP", "-Fan"])).matchAll(/^a[wu]\nn(.*)$/gm);
    return [...files].map(([, name = ""]) => name).filter((name) => name.startsWith(`${folder}/`));
  },
  async listeners(pids): Promise<ListeningSocket[]> {
    return (await openFiles(pids, ["-iTCP", "-sTCP:LISTEN"])).map(({ pid, type, name }) => {
      const colon = name.lastIndexOf(":");
      return { pid, port: Number(name.slice(colon + 1)), hosts: reachableHosts(name.slice(0, colon), type) };
    });
  },
};
