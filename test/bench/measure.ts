import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function milliseconds(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Takes the measures in turn, round after round, so that noise falls on all alike. The first round is dropped. */
export async function medians(rounds, ...measures) {
  const samples = measures.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, measure] of measures.entries()) samples[index].push(await measure(round));
  }
  return samples.map((values) => median(values.slice(1)));
}

/** A measure of one whole process. */
export function wholeProcess(cwd, env, [program, ...args]) {
  return () =>
    milliseconds(() => {
      const { status, stderr } = spawnSync(program, args, { cwd, env });
      if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited ${status}: ${stderr}`);
    });
}

export function residentMebibytes(pid) {
  return Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s+(\d+)/)[1]) / 1024;
}

/** One line of the report. `target`, if there is one, bounds `ours / theirs` with `atLeast` or `atMost`. */
export function comparison(work, unit, ours, [peer, theirs], target) {
  return { work, unit, ours, peer, theirs, ...target };
}
