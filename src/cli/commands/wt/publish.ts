import { type Command, Option } from "commander";
import { runsAsAgent } from "../../../client/connection.ts";
import { notFound } from "../../../core/errors.ts";
import type { OutputOf } from "../../../core/operations/operation.ts";
import type * as forge from "../../../features/forge/index.ts";
import { summarizePullRequest } from "../../../presentation/pull-request-text.ts";
import { plainText } from "../../../system/text.ts";
import { call } from "../../call.ts";
import { command, type ProjectOption, withProject } from "../../command.ts";
import { canAsk, confirm, paint, print, show } from "../../output.ts";
import { pluralize } from "./review.ts";

interface PushOptions extends ProjectOption {
  commit?: string;
  request?: string;
  reject?: boolean;
  dryRun?: boolean;
}

interface PullRequestOptions extends PushOptions {
  title?: string;
  body?: string;
  draft?: boolean;
  status?: boolean;
  toAgent?: boolean;
}

interface Target {
  projectId?: string;
  worktreePath?: string;
}

type Check = OutputOf<typeof forge.checkPush>;

function withNotes(text: string, { notes }: { notes: string[] }): string {
  return [text, ...notes.map((note) => paint("yellow", note))].join("\n");
}

function describePullRequest(pullRequest: forge.PullRequest): string {
  const { title, base, url } = pullRequest;
  return `${paint("bold", title)} → ${paint(undefined, base)}\n${summarizePullRequest(pullRequest)}\n${paint("cyan", url)}`;
}

function describePublished({
  outcome,
  remote,
  branch,
  commit,
  replacing,
  pullRequest,
  notes,
}: forge.Published): string {
  const place = paint("bold", `${remote}/${branch}`);
  const pushed = `${commit.slice(0, 7)} to ${place}${replacing ? `, in place of ${replacing.slice(0, 7)}` : ""}`;
  const outcomes = {
    requested: `Asked to push ${pushed}.`,
    pushed: `Pushed ${pushed}.`,
    opened: `Opened a pull request for ${place} at ${commit.slice(0, 7)}.`,
    updated: `Updated the pull request: ${pushed}.`,
    unchanged: remote && `${place} is up to date.`,
  };
  const lines = [outcomes[outcome], pullRequest && describePullRequest(pullRequest)];
  return withNotes(lines.filter(Boolean).join("\n"), { notes });
}

function describeProposal({ repository, base, title, summary, tests, draft }: forge.Proposal): string {
  const text = plainText(`${summary}\n\n${tests}`).replace(/^/gm, "  │ ");
  const heading = paint(undefined, `${draft ? "Draft pull" : "Pull"} request into ${base} of ${repository}:`);
  return `${heading}\n  ${paint("bold", title)}\n${text}`;
}

function describeRequest(request: forge.PushRequestView): string {
  const { requestedBy, requestId, commit, remoteBranch, remoteUrl, replacing, proposal } = request;
  return [
    paint(
      undefined,
      `Request ${requestId} by ${requestedBy}: push ${commit.slice(0, 12)} to ${remoteBranch} at ${remoteUrl}`,
    ),
    ...(replacing ? [paint("yellow", `It replaces ${replacing.slice(0, 12)} there.`)] : []),
    ...(proposal ? [describeProposal(proposal)] : []),
  ].join("\n");
}

function describeCheck(
  { commit, destination, proposal, obstacle, request, requestOutdated }: Check,
  withText: boolean,
): string {
  if (request && !requestOutdated) return describeRequest(request);
  const place = destination ? `${destination.remote}/${destination.branch}` : "its pull request's branch";
  return [
    request && paint("yellow", `The request by ${request.requestedBy} is for an earlier commit.`),
    paint(undefined, `Would push ${commit.slice(0, 12)} to ${place}.`),
    withText && proposal && describeProposal(proposal),
    withText && obstacle && paint("yellow", `${obstacle.message} ${obstacle.hint}`),
  ]
    .filter(Boolean)
    .join("\n");
}

async function approve(requestId: string, { title, body, draft }: PullRequestOptions): Promise<void> {
  const result = await call<typeof forge.approvePush>("approve_push", { requestId, title, body, draft });
  await show(result, () => describePublished(result));
}

async function turnDown(requestId: string | undefined): Promise<void> {
  if (!requestId)
    throw notFound("push_request_not_found", "No agent has asked to push it.", "`wts wt list` marks those that wait.");
  const rejected = await call<typeof forge.rejectPush>("reject_push", { requestId });
  await show(rejected, () => paint(undefined, `Turned down the request by ${rejected.requestedBy}.`));
}

/** Deals with the options that `push` and `pr` share. False if there is still the push itself to do. */
async function previewOrAnswer(target: Target, options: PullRequestOptions, withText: boolean): Promise<boolean> {
  const { request: requestId, reject, dryRun, commit } = options;
  if (requestId) return (reject ? turnDown(requestId) : approve(requestId, options)).then(() => true);
  const mayAsk = canAsk() && !runsAsAgent() && commit === undefined;
  if (!reject && !dryRun && !mayAsk) return false;
  const check = await call<typeof forge.checkPush>("check_push", target);
  const { request } = check;
  if (dryRun) return show(check, () => withNotes(describeCheck(check, withText), check)).then(() => true);
  if (reject) return turnDown(request?.requestId).then(() => true);
  if (!request || check.requestOutdated || Boolean(request.proposal) !== withText) return false;
  print(withNotes(describeRequest(request), check), process.stderr);
  if (await confirm("Approve it?")) await approve(request.requestId, options);
  else print("Nothing was pushed. --reject turns the request down.");
  return true;
}

async function push(worktreePath: string | undefined, options: PushOptions): Promise<void> {
  const target = { projectId: options.project, worktreePath };
  if (await previewOrAnswer(target, options, false)) return;
  const result = await call<typeof forge.pushWorktree>("push_worktree", { ...target, expectedHead: options.commit });
  await show(result, () => describePublished(result));
}

async function showStatus(target: Target): Promise<void> {
  const found = await call<typeof forge.getPullRequest>("get_pull_request", target);
  // The first paragraphs are addressed to an agent.
  const items = found.feedback?.match(/^(Failing check|Review comment):$.*/ms)?.[0];
  await show(found, () => [describePullRequest(found), items].filter(Boolean).join("\n\n"));
}

async function sendToAgent(target: Target): Promise<void> {
  const sent = await call<typeof forge.sendPullRequestFeedback>("send_pull_request_feedback", target);
  const what = `${pluralize(sent.failingChecks, "failing check")} and ${pluralize(sent.comments, "comment")}`;
  await show(sent, () =>
    sent.state === "sent"
      ? `Sent ${what} to agent ${sent.agentId}.`
      : `Agent ${sent.agentId} gets ${what} when its turn ends.`,
  );
}

async function pullRequest(worktreePath: string | undefined, options: PullRequestOptions): Promise<void> {
  const { project: projectId, title, body, draft, commit: expectedHead } = options;
  const target = { projectId, worktreePath };
  if (options.status) return showStatus(target);
  if (options.toAgent) return sendToAgent(target);
  if (await previewOrAnswer(target, options, true)) return;
  const result = await call<typeof forge.proposeWorktree>("propose_worktree", {
    ...target,
    title,
    body,
    draft,
    expectedHead,
  });
  await show(result, () => describePublished(result));
}

const OWN_CHOICES = ["commit", "title", "body", "draft"];

function withPushOptions(target: Command): Command {
  return withProject(target)
    .addOption(
      new Option("--dry-run", "only show it, or what an agent has asked for").conflicts([
        ...OWN_CHOICES,
        "request",
        "reject",
      ]),
    )
    .option("--commit <id>", "only if the task is at this commit, whatever an agent has asked for")
    .addOption(
      new Option("--request <id>", "approve this request of an agent, and no later one").conflicts(OWN_CHOICES),
    )
    .addOption(new Option("--reject", "turn down the agent's request").conflicts(OWN_CHOICES));
}

export function addPublishCommands(wt: Command): void {
  withPushOptions(
    command(wt, "push [name]", "Push a task and set its upstream; approves an agent's request", "wt push add-login"),
  ).action(push);

  const others = [...OWN_CHOICES, "dryRun", "request", "reject"];
  withPushOptions(
    command(wt, "pr [name]", "Push a task, and open or update its pull request", "wt pr add-login --draft"),
  )
    .option("--title <text>", "default: from the branch context or the first commit")
    .option("--body <text>", "in place of the branch context")
    .option("--draft", "open it as a draft")
    .addOption(
      new Option("--status", "only show it, with failing checks and review comments").conflicts([...others, "toAgent"]),
    )
    .addOption(
      new Option("--to-agent", "send its failing checks and review comments to the task's agent").conflicts(others),
    )
    .action(pullRequest);
}
