import { z } from "zod";
import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { CredentialSignals } from "../../core/callers/credentials.ts";
import { conflict } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { Settings } from "../../core/settings.ts";
import { isDirectory } from "../../system/files.ts";
import { findRepository, repositoryName } from "../../system/git/repository.ts";
import { clip, plainLine, shellWord } from "../../system/text.ts";
import { grantedProjects, OPEN_MODE, requireAccess, requireOwner, resolveAccess } from "./access.ts";
import { BY_OWNER, requireRepository } from "./admin-operations.ts";
import { announceAccessChange } from "./changes.ts";
import { AUTH_MODE, authMode, authModeField, isReachableFromOutside, openModeRefused } from "./mode.ts";
import { KnowledgeProjects } from "./projects.ts";
import { type KnowledgeProject, OWNER_ID, PERMISSIONS, type Token } from "./tables.ts";
import { Tokens } from "./tokens.ts";
import * as views from "./views.ts";

const SESSION_SECONDS = 30 * 86_400;
const sessionInput = z.strictObject({ lifetimeSeconds: views.lifetimeField.default(SESSION_SECONDS) });

/** Makes callers take ownership one at a time, so that only the first becomes the owner. */
class Ownership extends Serial {}

function hasOwner(app: App): boolean {
  return app.use(Tokens).list("session").length > 0;
}

/** Until someone has taken ownership, being the person is enough to take it. */
function asOwnerOrFirstPerson<T>({ app, caller }: Call, work: () => Promise<T>): Promise<T> {
  return app.use(Ownership).run("owner", () => {
    if (hasOwner(app) || authMode(app) === "token") requireOwner(app, caller);
    return work();
  });
}

async function startSession(
  app: App,
  lifetimeSeconds: number,
  replaced?: Token[],
): Promise<z.output<typeof views.issuedView>> {
  const request = { principalId: OWNER_ID, kind: "session", lifetimeSeconds } as const;
  return views.describeIssuedToken(await app.use(Tokens).issue(request, replaced));
}

export const bootstrapOwner = defineOperation({
  name: "bootstrap_owner",
  summary: "Become the owner of knowledge and get the first session. It works once.",
  input: sessionInput,
  output: views.issuedView,
  permission: "person",
  effect: "write",
  handler({ lifetimeSeconds }, call) {
    if (!hasOwner(call.app)) return asOwnerOrFirstPerson(call, () => startSession(call.app, lifetimeSeconds));
    const hint =
      "Use `wts identity renew-owner`. If the session is lost: `wts stop`, then `wts identity recover-owner`.";
    throw conflict("owner_exists", "There is already an owner.", hint);
  },
});

export const renewOwner = defineOperation({
  ...BY_OWNER,
  name: "renew_owner",
  summary: "Exchange the owner's session for a new one.",
  input: sessionInput,
  output: views.issuedView,
  effect: "write",
  handler({ lifetimeSeconds }, { app, caller }) {
    const { token } = requireOwner(app, caller);
    return startSession(app, lifetimeSeconds, token?.kind === "session" ? [token] : []);
  },
});

export const recoverOwner = defineOperation({
  name: "recover_owner",
  summary: "Revoke every owner session and start a new one. A running controller refuses it.",
  input: sessionInput,
  output: views.issuedView,
  permission: "person",
  effect: "destructive",
  handler({ lifetimeSeconds }, { app }) {
    // Holding the database file is the proof of ownership here, which no request over the network can give.
    if (!app.exposure) return startSession(app, lifetimeSeconds, app.use(Tokens).list("session"));
    const hint = "Run `wts stop`, then `wts identity recover-owner`.";
    throw conflict("controller_running", "The owner can be recovered only while the controller is stopped.", hint);
  },
});

/** The project of that name or repository, made and linked where it is not yet. */
async function projectToSetUp(
  app: App,
  repository: string | null,
  name: string | undefined,
): Promise<KnowledgeProject> {
  const projects = app.use(KnowledgeProjects);
  const linked = repository === null ? undefined : projects.findByRepository(repository);
  if (linked && name === undefined) return linked;
  const wanted = name ?? (clip(plainLine(repositoryName(repository ?? "")), 100).trim() || "Knowledge");
  const unlinked = linked ? null : repository;
  const named = projects.find(wanted);
  // Its repository may have been moved, to where the caller now is.
  const isFree = named !== undefined && (named.repository === null || !isDirectory(named.repository));
  if (isFree && unlinked && name === undefined) {
    const hint = `Link it to this repository with \`wts identity setup --name ${shellWord(wanted)}\`, or choose another name.`;
    throw conflict("name_taken", `A knowledge project is already named ${wanted}.`, hint);
  }
  // A project of the same name is reused only if it was named explicitly: two repositories may share a folder name.
  if (!named || (name === undefined && unlinked)) return projects.create(wanted, unlinked);
  return unlinked && isFree ? projects.link(named, unlinked) : named;
}

export const setUpIdentity = defineOperation({
  name: "set_up_identity",
  summary: "In one step: the owner, a knowledge project linked to the caller's repository, and every grant on it.",
  input: z.strictObject({
    name: views.nameField.optional(),
    repository: line(4096).optional().describe("A path in it. Default: the one you are in."),
    session: z.boolean().default(true).describe("Start the owner's first session, if there is none."),
  }),
  output: z.object({
    principalId: z.string(),
    projectId: z.string(),
    project: views.grantedProjectView,
    /** Null when the owner already had a session, or asked for none. */
    token: z.string().nullable(),
    expiresAt: z.string().nullable(),
  }),
  permission: "person",
  effect: "write",
  handler: (input, call) =>
    asOwnerOrFirstPerson(call, async () => {
      const { app, caller } = call;
      const repository =
        (await requireRepository(input.repository, caller)) ??
        ((caller.directory && (await findRepository(caller.directory))) || null);
      const project = await projectToSetUp(app, repository, input.name);
      call.about(project.id);
      const grant = { principalId: OWNER_ID, projectId: project.id, permissions: [...PERMISSIONS] };
      await app.use(KnowledgeProjects).grant(grant);
      // Last, so that a failure above leaves no session whose secret nobody saw.
      const session =
        hasOwner(app) || !input.session ? { token: null, expiresAt: null } : await startSession(app, SESSION_SECONDS);
      return { ...session, ...grant, project: { ...project, ...grant } };
    }),
});

export const getAuthMode = defineOperation({
  name: "get_auth_mode",
  summary: "Say which tokens are asked for: scoped, token or open.",
  input: z.strictObject({}),
  output: z.object({ mode: authModeField }),
  permission: "agent",
  effect: "read",
  handler: (_, { app }) => ({ mode: authMode(app) }),
});

export const setAuthMode = defineOperation({
  name: "set_auth_mode",
  summary: "Choose scoped tokens, one token for everything, or no token. Choosing token always makes a new one.",
  input: z.strictObject({ mode: authModeField }),
  output: z.object({ mode: authModeField, token: z.string().nullable() }),
  permission: "person",
  effect: "write",
  handler: ({ mode }, call) =>
    asOwnerOrFirstPerson(call, async () => {
      const { app } = call;
      call.about(mode);
      if (mode === "open" && isReachableFromOutside(app)) {
        throw openModeRefused("Restart the controller without those options, or use `wts auth mode token`.");
      }
      const tokens = app.use(Tokens);
      const earlier = tokens.list("shared").filter(({ revokedAt }) => revokedAt === null);
      const issued = mode === "token" ? await tokens.issue({ principalId: OWNER_ID, kind: "shared" }, earlier) : null;
      await app.use(Settings).set(AUTH_MODE, mode);
      app.use(CredentialSignals).outdate(OPEN_MODE);
      if (!issued) for (const { id } of earlier) await tokens.revoke(id);
      announceAccessChange(app);
      return { mode, token: issued?.secret ?? null };
    }),
});

/** Whether to list the knowledge tools for this caller. */
export function hasKnowledgeGrants(caller: Caller, app: App): boolean {
  const access = resolveAccess(app, caller);
  return access !== undefined && grantedProjects(app, access).length > 0;
}

export const getIdentity = defineOperation({
  name: "get_identity",
  summary: "Say who you are to knowledge, and what you may do in which knowledge project.",
  input: z.strictObject({}),
  output: z.object({
    principal: views.principalView,
    mode: authModeField,
    credential: views.tokenView.nullable(),
    projects: z.array(views.grantedProjectView),
  }),
  permission: "guest",
  accounts: "anyone",
  effect: "read",
  toolset: "default",
  // A token with no grant yet can still ask who it is.
  listedFor: (caller, app) => resolveAccess(app, caller)?.token !== undefined || hasKnowledgeGrants(caller, app),
  handler(_, { app, caller }) {
    const access = requireAccess(app, caller);
    const credential = access.token ? views.describeToken(access.token) : null;
    return { principal: access.principal, mode: authMode(app), credential, projects: grantedProjects(app, access) };
  },
});
