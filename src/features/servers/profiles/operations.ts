import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { conflict } from "../../../core/errors.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../../core/operations/paging.ts";
import { profileName, profileSaveInput, projectField, seenVariablesField } from "../../projects/index.ts";
import { claimTokenField, Reservations } from "../../reservations/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { resolveSites } from "../control/targets.ts";
import type { Site } from "../sites/site.ts";
import { Sites } from "../sites/sites.ts";
import { needsRestart } from "../status/status.ts";
import { ServerProfiles } from "./profiles.ts";

/** A change never restarts anything: it lists the servers that still run with the old values. */
const profileChange = z.object({
  name: z.string().nullable(),
  restartNeeded: z.array(
    z.object({ projectId: z.string(), project: z.string(), worktree: z.string(), branch: z.string() }),
  ),
});

export type ProfileChange = z.output<typeof profileChange>;

function sitesUsing(app: App, name: string): Site[] {
  return app
    .use(Sites)
    .all()
    .filter(({ row }) => row.profile === name);
}

function describeChange(app: App, name: string | null, sites: Site[]): ProfileChange {
  const outdated = sites
    .flatMap((site) => app.use(ServerPool).list(site))
    .filter((server) => needsRestart(app, server));
  return {
    name,
    restartNeeded: outdated.map(({ site: { project }, worktree, branch }) => ({
      projectId: project.id,
      project: project.name,
      worktree,
      branch,
    })),
  };
}

export const listServerProfiles = defineOperation({
  name: "list_server_profiles",
  summary: "List the server profiles, their variables and the projects that use them.",
  input: z.strictObject(pageInput),
  output: z.object({
    profiles: z.array(
      z.object({ name: z.string(), variables: z.record(z.string(), z.string()), projects: z.array(z.string()) }),
    ),
    ...pageOutput,
  }),
  permission: "agent",
  effect: "read",
  toolset: "admin",
  handler(page, { app }) {
    const all = [...app.use(ServerProfiles).all]
      .map(([name, variables]) => ({
        name,
        variables,
        projects: sitesUsing(app, name).map(({ project }) => project.name),
      }))
      .sort((a, b) => a.name.localeCompare(b.name));
    const { items, ...paging } = paginate(all, page);
    return { profiles: items, ...paging };
  },
  shorten: (result, input) => shortenPage("profiles", result, input),
});

export const saveServerProfile = defineOperation({
  name: "save_server_profile",
  summary: "Create a server profile, or replace its variables. Values are literal, and not for secrets.",
  input: profileSaveInput,
  output: profileChange,
  permission: "agent",
  effect: "write",
  toolset: "admin",
  async handler(save, { app, about }) {
    const { name } = save;
    about(name);
    await app.use(ServerProfiles).save(save);
    return describeChange(app, name, sitesUsing(app, name));
  },
});

export const selectServerProfile = defineOperation({
  name: "select_server_profile",
  summary: "Choose the profile that a project's servers start with. Leave out the name for none.",
  input: z.strictObject({ ...projectField, name: profileName.nullable().default(null), ...claimTokenField }),
  output: profileChange,
  permission: "agent",
  effect: "write",
  toolset: "admin",
  async handler({ projectId, name, claimToken }, { app, caller, about }) {
    const [site] = (await resolveSites(app, { projectId }, caller)).sites;
    about(`${site.project.name}: ${name ?? "none"}`);
    app.use(Reservations).assertMayInterrupt(site.project, { caller, claimToken });
    app.use(ServerProfiles).variables(name);
    await site.update({ profile: name });
    return describeChange(app, name, [site]);
  },
});

export const deleteServerProfile = defineOperation({
  name: "delete_server_profile",
  summary: "Delete a server profile that no project has selected. The answer holds its variables.",
  input: z.strictObject({ name: profileName, ...seenVariablesField }),
  output: z.object({ name: z.string(), variables: z.record(z.string(), z.string()) }),
  permission: "agent",
  effect: "destructive",
  toolset: "admin",
  async handler({ name, seenVariables }, { app, about }) {
    about(name);
    const variables = app.use(ServerProfiles).variables(name);
    const users = sitesUsing(app, name).map(({ project }) => project.name);
    if (users.length > 0) {
      const hint = "Select another there first, or none with `wts profile use --none`.";
      throw conflict("profile_in_use", `Profile ${name} is selected by ${users.join(", ")}.`, hint);
    }
    await app.use(ServerProfiles).delete(name, seenVariables);
    return { name, variables };
  },
});
