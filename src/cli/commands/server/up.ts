import type { Command } from "commander";
import { AppError, invalid } from "../../../core/errors.ts";
import type { InputOf, OutputOf } from "../../../core/operations/operation.ts";
import type { downProject, PackageChoice, upProject } from "../../../features/servers/index.ts";
import { call } from "../../call.ts";
import { command, integer, type ProjectOption, withProject } from "../../command.ts";
import { ask, paint, print, show } from "../../output.ts";
import { offerInit } from "../init.ts";
import { describeNoDevServer, describeProcess, describeReservation, describeStarted } from "./output.ts";

async function choosePackages(offers: PackageChoice[]): Promise<string[] | undefined> {
  const lines = offers.map(
    ({ dir, framework }, index) => `  ${index + 1}. ${dir}${framework ? ` (${framework})` : ""}`,
  );
  const answer = await ask(
    `These packages have a dev server:\n${lines.join("\n")}\nWhich ones? Numbers, or Enter for all:`,
  );
  if (answer === undefined) return undefined;
  if (answer === "") return offers.map(({ dir }) => dir);
  return answer.split(/[\s,]+/).map((number) => {
    const offer = offers[Number(number) - 1];
    if (offer) return offer.dir;
    throw invalid("usage", `"${number}" is not one of the choices.`, `Answer with numbers from 1 to ${offers.length}.`);
  });
}

async function up(input: InputOf<typeof upProject>): Promise<OutputOf<typeof upProject>> {
  try {
    return await call<typeof upProject>("up", input);
  } catch (error) {
    const isChoice = error instanceof AppError && error.code === "choose_packages";
    const packages = isChoice ? await choosePackages(error.details?.offers as PackageChoice[]) : undefined;
    if (!packages) throw error;
    print("", process.stderr);
    return call<typeof upProject>("up", { ...input, packages });
  }
}

export function addUpCommands(program: Command): void {
  withProject(
    command(program, "up [packages...]", "Register this repository and serve this worktree", "up --port 3000"),
  )
    .option("--port <port>", "the stable port (default: a free one from 3000 to 3999)", integer(1, 65535))
    .option("--all", "in a workspace, take every package that has a dev server")
    .action(async (packages: string[], { project, port, all }: ProjectOption & { port?: number; all?: boolean }) => {
      if (!project && packages.length === 0) await offerInit();
      const { servers, processes, withoutServer } = await up({ projectId: project, port, all, packages });
      const describeServer = ({ reservation, ...server }: (typeof servers)[number]): string => {
        const held = reservation && !server.active ? `\n  The stable port is ${describeReservation(reservation)}.` : "";
        return describeStarted(server) + held;
      };
      await show({ ...servers[0], servers, processes, withoutServer }, () =>
        [
          ...servers.map(describeServer),
          ...processes.map(describeProcess),
          ...withoutServer.map(({ name }) => describeNoDevServer(name)),
        ].join("\n"),
      );
    });

  withProject(
    command(program, "down", "Stop this repository's servers and processes, and free its ports", "down"),
  ).action(async ({ project }: ProjectOption) => {
    const result = await call<typeof downProject>("down", { projectId: project });
    await show(
      result,
      () =>
        result.projects.map(({ name }) => `${paint("bold", name)} is down.`).join("\n") || "Its processes are stopped.",
    );
  });
}
