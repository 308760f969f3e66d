import { processTable } from "./table.ts";

/** A pid alone is reused. These three name one process for good. */
export interface ProcessIdentity {
  bootId: string;
  pid: number;
  startTime: string;
}

export async function identify(pid: number): Promise<ProcessIdentity | undefined> {
  const table = await processTable();
  const info = await table.get(pid);
  return info && !info.zombie ? { bootId: await table.bootId(), pid, startTime: info.startTime } : undefined;
}

export async function isAlive({ bootId, pid, startTime }: ProcessIdentity): Promise<boolean> {
  const now = await identify(pid);
  return now !== undefined && now.bootId === bootId && now.startTime === startTime;
}

/** Signals a process that was identified a moment ago. It may have ended since. */
export function signalIdentified(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // Gone already, or no longer ours to signal.
  }
}
