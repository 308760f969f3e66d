import { FailingLines } from "../../../system/failing-lines.ts";
import { readLogLines } from "./log.ts";

/** The first reports of failure in a run's log from `start` on, else its last lines. */
export async function failingLines(file: string, total: number, start = 0): Promise<string[]> {
  const finder = new FailingLines();
  for await (const lines of readLogLines(file, total, start)) {
    for (const line of lines) finder.see(line);
    if (finder.isFull) break;
  }
  return finder.firstReports();
}
