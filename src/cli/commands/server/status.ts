import type * as servers from "../../../features/servers/index.ts";
import { call } from "../../call.ts";
import type { ProjectOption } from "../../command.ts";
import { show, usesJson } from "../../output.ts";
import { isOutsideRepository } from "../../whereabouts.ts";
import { describeStatus } from "./output.ts";

export interface TargetOptions extends ProjectOption {
  all?: boolean;
}

export async function showStatus(worktreePath: string | undefined, { project, all }: TargetOptions): Promise<void> {
  const meansEverything = async (): Promise<boolean> => !project && !worktreePath && (await isOutsideRepository());
  if (!all) {
    try {
      const result = await call<typeof servers.getProjectStatus>("get_project_status", {
        projectId: project,
        worktreePath,
      });
      return await show(result, () => describeStatus(result));
    } catch (error) {
      const { code } = error as { code?: string };
      const hasNoneYet = code === "project_not_found" && !usesJson() && (await meansEverything());
      if (code !== "project_required" && !hasNoneYet) throw error;
      // At a monorepo's root a person sees every project. There, `--json` keeps the shape that its flags ask for.
      if (usesJson() && !(await meansEverything())) throw error;
    }
  }
  const input = { worktreePath, everywhere: await meansEverything() };
  const { projects } = await call<typeof servers.listProjectStatuses>("list_project_statuses", input);
  await show(
    projects,
    async () =>
      (await Promise.all(projects.map(describeStatus))).join("\n\n") ||
      "There are no projects yet. Run `wts up` in a repository.",
  );
}
