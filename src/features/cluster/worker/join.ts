import { AppError } from "../../../core/errors.ts";
import type { Progress } from "../../../core/operations/operation.ts";
import { makePrivateFolder } from "../../../system/files.ts";
import type { Paths } from "../../../system/paths.ts";
import { VERSION } from "../../../system/version.ts";
import { decodeToken } from "../protocol/access.ts";
import { findVersionRefusal, normalizeRemoteUrl } from "../protocol/limits.ts";
import { heartbeatAnswer, type WorkerLimits } from "../protocol/messages.ts";
import { makeHeartbeat, WorkerLink } from "./link.ts";
import { type Membership, requireMembership, type ServedRepository, writeMembership } from "./membership.ts";
import { cloneRepository } from "./source.ts";

export interface JoinRequest extends Omit<WorkerLimits, "repositories"> {
  /** Empty for a worker that has joined, and only changes its limits. */
  token: string;
  urls: string[];
  /** A login that the server's operator has issued, in place of the token's. */
  credentials?: string;
}

/** Nothing is stored unless the server accepts the login and each repository can be cloned. */
export async function joinCluster(worker: Paths, request: JoinRequest, progress: Progress): Promise<Membership> {
  const { token, urls, credentials, presets, parallel, snapshots } = request;
  const invitation = token.trim() ? decodeToken(token) : requireMembership(worker).invitation;
  if (credentials) invitation.access.credentials = credentials;
  const link = await WorkerLink.open(invitation);
  try {
    const repositories: ServedRepository[] = [];
    for (const url of new Set(urls)) {
      progress(`Cloning ${normalizeRemoteUrl(url)}`);
      makePrivateFolder(worker.data);
      repositories.push(await cloneRepository(worker, url));
    }
    const membership = { invitation, limits: { repositories, presets, parallel, snapshots } };
    // A controller that is away learns of the limits when the worker runs.
    const answer = await link
      .ask(makeHeartbeat(membership.limits, [], true), heartbeatAnswer)
      .catch((error: unknown) => {
        if (error instanceof AppError) throw error;
      });
    const unfit = answer && findVersionRefusal(invitation.name, VERSION, answer.version);
    if (unfit) progress(`${unfit.message} ${unfit.hint}`);
    writeMembership(worker, membership);
    return membership;
  } finally {
    await link.close();
  }
}

/** Throws if the server cannot be reached, or refuses the login. */
export async function checkLogin({ invitation }: Membership): Promise<void> {
  await (await WorkerLink.open(invitation)).close();
}
