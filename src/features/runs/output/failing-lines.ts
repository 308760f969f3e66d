import { setImmediate } from "node:timers/promises";
import { FailingLines } from "../../../system/failing-lines.ts";
import { readLogChunk } from "./log.ts";

/** The first reports of failure in a run's log from `start` on, else its last lines. */
export async function failingLines(file: string, total: number, start = 0): Promise<string[]> {
  const finder = new FailingLines();
  for (let cursor = start; cursor < total && !finder.isFull; await setImmediate()) {
    const chunk = readLogChunk(file, total, cursor, true);
    if (chunk.cursor === cursor) break;
    cursor = chunk.cursor;
    for (const line of chunk.lines) finder.see(line);
  }
  return finder.firstReports();
}
