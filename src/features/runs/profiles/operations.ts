import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { conflict } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../../core/operations/paging.ts";
import { isDirectory } from "../../../system/files.ts";
import { repositoryName, worktreeLabel } from "../../../system/git/repository.ts";
import {
  assertPresent,
  profileName,
  profileSaveInput,
  resolveScope,
  resolveWorktree,
  seenVariablesField,
  targetFields,
} from "../../projects/index.ts";
import { discoverPresets, matchPreset, presetNotFound } from "../presets/presets.ts";
import { TestProfiles } from "./profiles.ts";

const profileView = z.object({
  name: z.string(),
  variables: z.record(z.string(), z.string()),
  presets: z.array(z.object({ repository: z.string(), preset: z.string() })),
});

export type TestProfileView = z.output<typeof profileView>;

function describeProfile(app: App, name: string): TestProfileView {
  const profiles = app.use(TestProfiles);
  const presets = profiles.assignments
    .filter(({ profile, repository }) => profile === name && isDirectory(repository))
    .map(({ repository, preset }) => ({ repository: repositoryName(repository), preset }));
  return { name, variables: profiles.named(name), presets };
}

const ADMIN = { permission: "agent", toolset: "admin" } as const;

export const listTestProfiles = defineOperation({
  name: "list_test_profiles",
  summary: "List the test profiles, their variables and the presets that use them.",
  input: z.strictObject(pageInput),
  output: z.object({ profiles: z.array(profileView), ...pageOutput }),
  effect: "read",
  ...ADMIN,
  handler(page, { app }) {
    const all = [...app.use(TestProfiles).all.keys()].map((name) => describeProfile(app, name));
    const { items: profiles, total, nextOffset } = paginate(all, page);
    return { profiles, total, nextOffset };
  },
  shorten: (result, input) => shortenPage("profiles", result, input),
});

export const saveTestProfile = defineOperation({
  name: "save_test_profile",
  summary: "Create a test profile, or replace its variables. Receipts made with other values go stale.",
  input: profileSaveInput,
  output: profileView,
  effect: "write",
  ...ADMIN,
  async handler(save, { app, about }) {
    const { name } = save;
    about(name);
    await app.use(TestProfiles).save(save);
    return describeProfile(app, name);
  },
});

export const assignTestProfile = defineOperation({
  name: "assign_test_profile",
  summary:
    "Choose the profile that a preset runs with, in every worktree of its repository. Leave out the name for none.",
  input: z.strictObject({ ...targetFields, preset: line(300), name: profileName.nullable().default(null) }),
  output: z.object({ preset: z.string(), name: z.string().nullable() }),
  effect: "write",
  ...ADMIN,
  async handler({ name, ...input }, { app, caller, about }) {
    const profiles = app.use(TestProfiles);
    if (name) profiles.named(name);
    const scope = await resolveScope(app, input, caller);
    const worktree = assertPresent(
      resolveWorktree(scope, input.worktreePath ?? (scope.here ?? scope.worktrees[0])?.path),
    );
    const presets = await discoverPresets(app, scope, worktree.path);
    // A profile can be unassigned even from a preset that no longer exists.
    const isAssigned = profiles.findAssigned(scope.repository, input.preset).name !== null;
    const preset = matchPreset(presets, input.preset, scope)?.name ?? (isAssigned && input.preset);
    if (!preset) throw presetNotFound(input.preset, worktreeLabel(worktree), presets);
    about(`${preset}: ${name ?? "none"}`);
    await profiles.assign(scope.repository, preset, name);
    return { preset, name };
  },
});

export const deleteTestProfile = defineOperation({
  name: "delete_test_profile",
  summary: "Delete a test profile that no preset uses. The answer holds its variables.",
  input: z.strictObject({ name: profileName, ...seenVariablesField }),
  output: profileView,
  effect: "destructive",
  ...ADMIN,
  async handler({ name, seenVariables }, { app, about }) {
    about(name);
    const profile = describeProfile(app, name);
    if (profile.presets.length > 0) {
      const users = profile.presets.map(({ repository, preset }) => `${preset} in ${repository}`).join(", ");
      const hint = "First run `wts test profile use PRESET --none` there.";
      throw conflict("profile_in_use", `Test profile ${name} is used by ${users}.`, hint);
    }
    await app.use(TestProfiles).delete(name, seenVariables);
    return profile;
  },
});
