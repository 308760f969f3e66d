export interface RequestedTerms {
  into: string;
  strategy: string;
  keep: boolean;
  removeBranch: boolean;
  commitMessage?: string | null;
}

/** What approving an agent's merge request does: its target, and each option that is not the default. */
export function describeRequestedTerms({ into, strategy, keep, removeBranch, commitMessage }: RequestedTerms): string {
  const terms = [
    `into ${into}`,
    strategy !== "merge" && strategy,
    keep && "keep the worktree",
    removeBranch && "delete the branch",
    commitMessage && `message "${commitMessage.trim().split("\n")[0]}"`,
  ];
  return terms.filter(Boolean).join(", ");
}
