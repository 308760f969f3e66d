import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/sandbox.ts";

/**
 * Notes each run beside the repository, and waits there while `hold` exists. It fails once for a file `flaky` there,
 * while `outage` is there, for any `bad-*` file of the content, and for `left` together with `right`.
 * The script `run-N` there takes the place of the Nth run. A file `scribbler` makes it write to the source.
 */
const GATE = `echo run >> "$1/runs"
while [ -e "$1/hold" ]; do sleep 0.02; done
instead="$1/run-$(grep -c . "$1/runs")"
if [ -e "$instead" ]; then exec sh "$instead"; fi
if [ -e scribbler ]; then echo scribble >> shared.txt; fi
if [ -e "$1/flaky" ]; then rm "$1/flaky"; echo "FAIL by chance"; exit 1; fi
if [ -e "$1/outage" ]; then echo "FAIL a service is down"; exit 1; fi
for file in bad-*; do [ -e "$file" ] && echo "FAIL $file is broken" && exit 1; done
if [ -e left ] && [ -e right ]; then echo "FAIL left meets right"; exit 1; fi
`;

let count = 0;

/** A repository whose main requires that gate. */
export function gatedRepository(box, files = {}) {
  const name = `shop${count++}`;
  const control = join(box.home, `${name}.gate`);
  box.write(control, { runs: "" });
  const config = `[presets.unit]\ncommand = ["sh", "gate.sh", "${control}"]\n[worktrees]\nmerge_requires = ["unit"]\n`;
  const main = box.repository(name, {
    ...{ "gate.sh": GATE, ".worktree-switcher.toml": config, ".gitignore": ".env\n", "shared.txt": "shared\n" },
    ...files,
  });
  const runs = () => readFileSync(join(control, "runs"), "utf8").split("\n").length - 1;
  return {
    main,
    control,
    config,
    runs,
    task: (branch, work = { [`${branch}.txt`]: branch }) => box.worktree(main, branch, work),
    tip: () => box.git(main, "rev-parse", "main"),
    has: (file) => existsSync(join(main, file)),
    hold: () => box.write(control, { hold: "" }),
    release: () => rmSync(join(control, "hold")),
    untilRuns: (wanted) => until(() => runs() >= wanted),
    /** The entries by branch, whatever the exit code. */
    land: async (...args) => byBranch(await box.wts(main, "wt", "land", ...args, "--json")),
    /** Waits until every entry is closed, and gives each task's last. */
    async settle() {
      await box.wts(main, "wt", "queue", "--wait");
      return byBranch(await box.wts(main, "wt", "queue", "--json"));
    },
  };
}

function byBranch({ stdout, stderr }) {
  const entries = JSON.parse(stdout);
  if (!Array.isArray(entries)) throw new Error(stdout + stderr);
  return Object.fromEntries(entries.map((entry) => [entry.branch, entry]));
}

/** Each branch's state, or why it has not landed. */
export function verdicts(entries) {
  return Object.fromEntries(Object.values(entries).map(({ branch, state, reason }) => [branch, reason?.code ?? state]));
}

/** How many removed worktrees have had their disk space freed. */
export function countCompacted(box) {
  const removed = join(box.dataDir, "removed");
  const manifests = readdirSync(removed).map((id) =>
    JSON.parse(readFileSync(join(removed, id, "manifest.json"), "utf8")),
  );
  return manifests.filter(({ needsCompacting }) => needsCompacting === false).length;
}
