// A preview as another device reaches it. Whether that device may is the caller's to decide.
import type { App } from "../../../core/app.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import type { Project } from "../../projects/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import type { Destination } from "../gateway/destination.ts";
import type { RequestHead } from "../gateway/head.ts";
import { moveRequest } from "../gateway/rewriting.ts";
import { parsePreviewName } from "../gateway/visitor.ts";
import type { Server } from "../process/server.ts";
import { PreviewNames } from "./preview-names.ts";
import { Routing } from "./routing.ts";
import { Sites } from "./sites.ts";

export interface RemotePreview {
  worktreeId: string;
  /** What the device's address bar shows. */
  origin: string;
  /** Whether a visit starts a server that is merely not running, as after a restart of the controller. */
  mayStart: boolean;
}

/** The worktree that a project's stable or preview URL leads to now. */
export async function findPreviewAt(
  app: App,
  project: Project,
  worktrees: Worktree[],
  url: URL,
): Promise<string | undefined> {
  if (url.hostname === "localhost") return app.use(Sites).get(project).row.activeWorktreeId ?? undefined;
  await app.use(PreviewNames).sync(project.repository, worktrees);
  return app.use(PreviewNames).worktreeIdNamed(project.repository, parsePreviewName(url) ?? "");
}

/** A visitor from elsewhere never undoes a stop, or retries a failure. */
function staysDown({ state, stoppedOnPurpose, site: { row } }: Server, mayStart: boolean): boolean {
  if (!row.up || state === "failed") return true;
  return state === "stopped" && (!mayStart || stoppedOnPurpose || row.direct);
}

export async function routeRemoteRequest(
  app: App,
  project: Project,
  { worktreeId, origin, mayStart }: RemotePreview,
  head: RequestHead,
): Promise<Destination> {
  const site = app.use(Sites).get(project);
  const server = app.use(ServerPool).server(site, worktreeId);
  if (staysDown(server, mayStart)) return { state: server.state === "failed" ? "failed" : "stopped", subject: server };
  const local = moveRequest(head, origin, new URL(site.previewUrl(server.worktreeRef)).origin);
  const destination = await app.use(Routing).route(site, local, worktreeId);
  // The detail is a log or a command, both for the owner's eyes.
  if ("state" in destination) return { ...destination, detail: undefined };
  destination.remote = { origin, head: server.launch?.config.keep_host ? moveRequest(head, origin, origin) : local };
  return destination;
}
