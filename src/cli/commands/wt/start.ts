import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Command } from "commander";
import { invalid } from "../../../core/errors.ts";
import type { OutputOf } from "../../../core/operations/operation.ts";
import type * as worktrees from "../../../features/worktrees/index.ts";
import { shellWord, shortList } from "../../../system/text.ts";
import { call } from "../../call.ts";
import { command, type ProjectOption, withProject } from "../../command.ts";
import { paint, show, showProgress } from "../../output.ts";
import { changeShellDirectory } from "../setup/shell-init.ts";
import { describeNotes, describeSubmodules } from "./base-notes.ts";
import { clean } from "./finish.ts";
import { pluralize } from "./review.ts";

interface TrustOptions extends ProjectOption {
  setup: boolean;
  snapshot?: string;
}

interface StartOptions extends ProjectOption {
  base?: string;
  dir?: string;
  carry?: boolean;
  open?: boolean;
  setup: boolean;
}

type Prepared = OutputOf<typeof worktrees.setUpWorktree>;

/** The CLI opens the editor, because the controller does not have the user's display and terminal. */
async function openEditor([program = "", ...args]: string[], path: string): Promise<void> {
  const isTerminal = process.stdin.isTTY && process.stdout.isTTY;
  const editor = spawn(program, [...args, path], { stdio: isTerminal ? "inherit" : "ignore", detached: !isTerminal });
  await once(editor, "exit").catch(() =>
    showProgress(`Could not run ${program}. Name your editor in config.toml: [worktrees] editor = ["zed"]`),
  );
}

function describeSetup({ setup, copied, branch, path, submoduleProblems }: Prepared): string[] {
  const name = shellWord(branch ?? path);
  return [
    ...describeSubmodules(submoduleProblems),
    copied.length > 0 &&
      `Copied ${paint(undefined, copied.slice(0, 5).join(", "))}${copied.length > 5 ? " and more" : ""}.`,
    (setup === "skipped" || setup === "failed") && `It is not set up: \`wts wt setup ${name}\` does that.`,
  ].filter((line) => line !== false);
}

function describeCarried({ carried }: worktrees.StartResult): string[] {
  if (!carried) return [];
  const { from, files, left } = carried;
  return [
    paint(
      undefined,
      files > 0 ? `Carried ${pluralize(files, "changed file")} from ${from}.` : `${from} had nothing to carry.`,
    ),
    ...describeNotes([left.length > 0 ? `It still has changes in ${shortList(left)}.` : undefined]),
  ];
}

function describeStarted(started: worktrees.StartResult, hasMoved: boolean): string {
  const { path, branch, created, from, untrusted } = started;
  const name = shellWord(branch ?? path);
  const origin = from ? ` from ${paint(undefined, from)}` : "";
  return [
    `${created ? "Started" : "Resumed"} ${paint("bold", branch ?? "a detached HEAD")}${origin} in ${paint(undefined, path)}`,
    ...describeNotes([started.baseNote]),
    ...describeCarried(started),
    ...(untrusted
      ? [
          paint("yellow", "This is a stranger's code: no ignored file was copied, and nothing runs in it."),
          `Read it with \`wts wt review ${name}\`, then allow it with \`wts wt trust ${name}\`.`,
        ]
      : describeSetup(started)),
    ...(hasMoved ? [] : [paint("dim", `cd ${shellWord(path)}`)]),
  ].join("\n");
}

async function start(name: string, shortcut: string | undefined, options: StartOptions): Promise<void> {
  const { project, base, dir, carry, open, setup } = options;
  if (shortcut === "/c") return clean(name, { project });
  if (shortcut !== undefined)
    throw invalid(
      "usage",
      `${shellWord(shortcut)} is one word too many.`,
      "A name has no spaces. Only /c may follow it.",
    );
  const input = { projectId: project, name, base, dir, carry, setup };
  const { editor, ...started } = await call<typeof worktrees.createWorktree>("create_worktree", input);
  if (!started.created && (base ?? dir)) showProgress("The worktree exists, so --base and --dir do not apply.");
  const hasMoved = changeShellDirectory(started.path);
  await show(started, () => describeStarted(started, hasMoved));
  if (open ?? editor?.automatic) await openEditor(editor?.command ?? ["code"], started.path);
}

export function addStartCommands(wt: Command): void {
  withProject(command(wt, "start", "Create a branch and a ready worktree, or resume them", "wt start add-login --open"))
    .argument("<name>", "a branch, or pr:123 for a pull request")
    .argument("[/c]", "does `wt clean NAME` instead")
    .option(
      "--base <ref>",
      "where a new branch starts, and the branch that it goes back to (default: the default branch)",
    )
    .option(
      "--dir <path>",
      "its folder: a name, or a path with a slash (default: [worktrees] dir, else ../REPOSITORY-NAME)",
    )
    .option("--carry", "take the uncommitted work of this worktree along")
    .option("--open", "open it in the editor")
    .option("--no-open", "do not, whatever the settings say")
    .option("--no-setup", "run no set-up command")
    .action(start);

  withProject(command(wt, "setup [name]", "Copy missing ignored files and run the set-up again", "wt setup add-login"))
    .option("--log", "only show what it last printed")
    .action(async (worktreePath: string | undefined, { project, log }: ProjectOption & { log?: boolean }) => {
      const target = { projectId: project, worktreePath };
      if (log) {
        const read = await call<typeof worktrees.getSetupLog>("get_setup_log", target);
        return show(read, () => read.lines.join("\n") || "No set-up command has run there.");
      }
      const ready = await call<typeof worktrees.setUpWorktree>("set_up_worktree", target);
      await show(ready, () =>
        [
          `${paint("bold", ready.branch ?? ready.path)} is set up${ready.logFile ? "" : ", with no command to run, so nothing was installed"}.`,
          ...describeSetup(ready),
        ].join("\n"),
      );
    });

  withProject(command(wt, "trust [name]", "Let a pull request's code run, and set it up", "wt trust pr:123"))
    .option("--no-setup", "run no set-up command")
    .option("--snapshot <id>", "only if it is still as `wt review` showed it")
    .action(async (worktreePath: string | undefined, { project, setup, snapshot }: TrustOptions) => {
      const ready = await call<typeof worktrees.trustWorktree>("trust_worktree", {
        projectId: project,
        worktreePath,
        setup,
        expectedSnapshot: snapshot,
      });
      await show(ready, () =>
        [`${paint("bold", ready.branch ?? ready.path)} is trusted.`, ...describeSetup(ready)].join("\n"),
      );
    });
}
