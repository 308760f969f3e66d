import type * as inbox from "../../../features/inbox/index.ts";
import { describeRequestedTerms } from "../../../presentation/merge-request-text.ts";
import { shellWord } from "../../../system/text.ts";
import { call } from "../../call.ts";
import { paint, show } from "../../output.ts";
import { agentName, withExitCode } from "./output.ts";
import { describeAsking, noteShown, paintLines } from "./requests.ts";

const HEADINGS: Record<inbox.InboxItem["kind"], string> = {
  question: "Questions",
  approval: "Approvals",
  failure: "Failures",
  lost: "Lost supervisors",
  review: "Ready to review",
};

function describeWork({ work }: inbox.InboxItem): string[] {
  if (!work) return [];
  const facts = [
    work.commits > 0 && `${work.commits} ${work.commits === 1 ? "commit" : "commits"}`,
    work.uncommitted > 0 && `${work.uncommitted} uncommitted`,
    ...(work.receipts ?? []).map(({ preset, state }) => state !== "none" && `${preset} ${state}`),
    work.conflictsWith.length > 0 && `conflicts with ${work.conflictsWith.join(", ")}`,
  ];
  return paintLines(undefined, facts.filter(Boolean).join(" · "));
}

/** The commands that it gives work from any folder. */
function describeItem(item: inbox.InboxItem): string[] {
  const { kind, agent, merge, push, queueEntry, projectId, worktree } = item;
  const task = projectId ? `${shellWord(agentName(item))} --project ${projectId}` : shellWord(worktree);
  const next = (command: string): string => paint("dim", `Next: wts ${command}`);
  if (merge) {
    const asks = paint(undefined, `${merge.requestedBy} asks to merge ${describeRequestedTerms(merge)}`);
    return [asks, ...describeWork(item), next(`wt review ${task}, then \`wt merge\` or \`wt land\``)];
  }
  if (push) {
    const wish = push.proposal ? `open the pull request "${push.proposal.title}"` : `push to ${push.remoteUrl}`;
    const command = `wt ${push.proposal ? "pr" : "push"} ${task}`;
    return [
      paint(undefined, `${push.requestedBy} asks to ${wish}`),
      ...(push.replacing ? [paint("yellow", `It replaces ${push.replacing.slice(0, 12)} there.`)] : []),
      ...describeWork(item),
      paint("dim", `All of the request: wts ${command} --dry-run`),
      next(`${command} --request ${push.requestId}`),
    ];
  }
  if (queueEntry) {
    const why = `It did not land on ${queueEntry.into}. ${queueEntry.reason?.message ?? ""}`;
    return [...paintLines("red", why), next(`wt ${queueEntry.paused ? "queue" : "review"} ${task}`)];
  }
  if (!agent) return [paint("red", "Its set-up failed"), next(`wt setup ${task}`)];
  if (kind === "question") return describeAsking(agent);
  if (kind === "review")
    return [...paintLines(undefined, agent.activity), ...describeWork(item), next(`wt review ${task}`)];
  const why = paintLines("red", withExitCode(agent, agent.activity ?? ""));
  return agent.ours ? [...why, next(`agent resume ${agent.id} "FOLLOW-UP"`)] : why;
}

export async function showInbox(): Promise<void> {
  const { items, notices } = await call<typeof inbox.getInbox>("get_inbox", {});
  const section = ([kind, group]: [inbox.InboxItem["kind"], inbox.InboxItem[]]): string[] => [
    paint("bold", `${HEADINGS[kind]} (${group.length})`),
    ...group.map((item) => {
      const place = `${paint("bold", agentName(item))} ${paint("dim", [item.project, item.agent?.type].filter(Boolean).join(" · "))}`;
      return [`  ${place}`, ...describeItem(item).map((line) => `    ${line}`)].join("\n");
    }),
  ];
  await show(items, () => {
    const sections = [...Map.groupBy(items, ({ kind }) => kind)].flatMap(section);
    const all = [
      ...(items.length > 0 ? sections : ["Nothing waits for you."]),
      ...notices.map((text) => paint("yellow", text)),
    ];
    return all.join("\n\n");
  });
  noteShown(items.flatMap(({ agent }) => agent ?? []));
}
