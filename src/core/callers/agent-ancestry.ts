// A process can clear its variables, but not where it came from. Each supervisor leaves a note of itself and its agent.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findController } from "../../system/controller/record.ts";
import { isDirectory, makePrivateFolder } from "../../system/files.ts";
import { resolvePaths } from "../../system/paths.ts";
import { mayBeAlive, type ProcessIdentity } from "../../system/processes/identity.ts";
import { processTable } from "../../system/processes/table.ts";

/** Beside the controller's record, where every command finds it. */
function notesFolder(): string {
  return join(dirname(resolvePaths().controllerRecord), "agent-processes");
}

function listNoted(): { file: string; identity: ProcessIdentity }[] {
  const folder = notesFolder();
  return (isDirectory(folder) ? readdirSync(folder) : []).map((name) => {
    const [pid, startTime = "", bootId = ""] = name.split(",").map(decodeURIComponent);
    return { file: join(folder, name), identity: { pid: Number(pid), startTime, bootId } };
  });
}

/** From now on, what descends from this process or is in its session is an agent's. Returns a function that ends that. */
export async function noteAgentProcess({ pid, startTime, bootId }: ProcessIdentity): Promise<() => void> {
  makePrivateFolder(notesFolder());
  const own = join(notesFolder(), [pid, startTime, bootId].map(encodeURIComponent).join());
  writeFileSync(own, "");
  // Left by supervisors that were killed.
  for (const { file, identity } of listNoted()) if (!(await mayBeAlive(identity))) rmSync(file, { force: true });
  return () => rmSync(own, { force: true });
}

export async function descendsFromAgent(): Promise<boolean> {
  const noted = listNoted();
  if (noted.length === 0) return false;
  const table = await processTable();
  const controller = await findController(resolvePaths());
  const line = new Set([process.pid]);
  for (const pid of line) {
    // The controller works for everyone, even if an agent's call was what started it.
    if (pid === controller?.pid) continue;
    const { parent = 0, session = 0 } = (await table.get(pid)) ?? {};
    // One whose parent has ended still has its session.
    for (const other of [parent, session]) if (other > 1) line.add(other);
  }
  for (const { identity } of noted) if (line.has(identity.pid) && (await mayBeAlive(identity))) return true;
  return false;
}
