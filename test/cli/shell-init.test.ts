import { expect, test } from "bun:test";
import { parse } from "yaml";
import { BINARY } from "../support/programs.ts";
import { Sandbox } from "../support/sandbox.ts";

const LOADERS = {
  bash: `eval "$('${BINARY}' shell-init bash)"`,
  zsh: `eval "$('${BINARY}' shell-init zsh)"`,
  fish: `'${BINARY}' shell-init fish | source`,
};

test.each(Object.keys(LOADERS))("in %s, wt start changes directory, and a removal leaves the folder", async (shell) => {
  await using box = new Sandbox();
  box.addPrograms("mktemp", "zsh", "fish");
  const main = box.repository("my 'app' $x");
  const steps = ["wt start task", "wt start 'no name' || echo refused", "wts wt clean task"];
  const script = [LOADERS[shell], ...steps.map((step) => `${step}; echo "in $PWD"`)].join("\n");
  const { stdout } = await box.spawn(main, [`${box.bin}/${shell}`, "-c", script]).done;
  expect(stdout.match(/^(in .*|refused)$/gm)).toEqual([`in ${main}-task`, "refused", `in ${main}-task`, `in ${main}`]);
});

test("wt --init prints a Taskfile with every task", async () => {
  await using box = new Sandbox();
  const { tasks } = parse((await box.wts(box.home, "wt", "--init")).stdout);
  const names = ["start", "agent", "review", "merge", "clean", "list", "dashboard"];
  expect(Object.keys(tasks)).toEqual(names.map((name) => `wt:${name}`));
  expect(tasks["wt:agent"].cmds[0]).toMatch(/\.SPEC.*\.TASK/);
});
