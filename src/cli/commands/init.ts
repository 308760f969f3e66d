import type { Command } from "commander";
import type { OutputOf } from "../../core/operations/operation.ts";
import type { getInitOffer, initRepository, planInit } from "../../features/init/index.ts";
import { call } from "../call.ts";
import { command, type ProjectOption, withProject } from "../command.ts";
import { ask, canAsk, paint, print, show, usesJson } from "../output.ts";
import { table } from "../table.ts";

type Report = OutputOf<typeof initRepository>;

async function describeFindings({ found }: Report): Promise<string> {
  if (found.length === 0) return "Found nothing to serve or to install.";
  return table(found, [
    { title: "FOUND", cell: ({ kind }) => kind },
    { title: "NAME", cell: ({ name }) => paint("bold", name) },
    { title: "WHAT", cell: ({ detail }) => paint(undefined, detail), minWidth: 30 },
  ]);
}

function describeNotes({ notes }: Report): string[] {
  return notes.map((note) => `${paint("yellow", "note:")} ${paint(undefined, note)}`);
}

function describeFiles({ files }: Report): string {
  return files.map(({ name, text }) => `${paint("bold", `${name}:`)}\n${text.trimEnd()}`).join("\n\n");
}

function describeWritten({ files }: Report): string {
  return `Wrote ${files.map(({ name }) => name).join(" and ")}.`;
}

/** Before a repository's first `up`: shows the config that it would gain from, and writes it if the person agrees. */
export async function offerInit(): Promise<void> {
  if (usesJson()) return;
  // `up` has the better words for whatever is wrong here.
  const offer = await call<typeof getInitOffer>("get_init_offer", {}).catch(() => undefined);
  if (!offer?.isNew) return;
  if (!offer.needed || !canAsk()) {
    const gain = offer.needed ? "Worktrees will share or lack parts of this app until" : "To change what is detected,";
    print(
      paint("dim", `There is no config. ${gain} ${offer.needed ? "`wts init` writes one" : "run `wts init`"}.`),
      process.stderr,
    );
    return;
  }
  const plan = await call<typeof planInit>("plan_init", {});
  print([await describeFindings(plan), "", describeFiles(plan), "", ...describeNotes(plan)].join("\n"), process.stderr);
  if (!/^(y(es)?)?$/i.test((await ask("Write this config? [Y/n]")) ?? "no")) return;
  print(describeWritten(await call<typeof initRepository>("init", { expectedVersion: plan.version })), process.stderr);
}

export function addInitCommand(program: Command): void {
  withProject(command(program, "init", "Look at this repository and write its config", "init --dry-run"))
    .option("--dry-run", "show the config, and write nothing")
    .action(async ({ project: projectId, dryRun }: ProjectOption & { dryRun?: boolean }) => {
      const report = dryRun
        ? await call<typeof planInit>("plan_init", { projectId })
        : await call<typeof initRepository>("init", { projectId });
      const outcome = dryRun ? describeFiles(report) : `${describeWritten(report)} Next: \`wts up\`.`;
      await show(report, async () =>
        [await describeFindings(report), "", ...describeNotes(report), outcome].join("\n"),
      );
    });
}
