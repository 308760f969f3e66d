interface Standing {
  number: number;
  state: string;
  checks: string;
  review: string;
}

const REVIEWS: Record<string, string> = {
  approved: "approved",
  changes_requested: "changes requested",
  awaited: "review awaited",
};

/** Such as `#12 open, checks failing, changes requested`. Checks and reviews no longer matter once it has ended. */
export function summarizePullRequest({ number, state, checks, review }: Standing): string {
  const hasEnded = state === "merged" || state === "closed";
  const details = hasEnded ? [] : [checks !== "none" && `checks ${checks}`, REVIEWS[review]];
  return [`#${number} ${state}`, ...details].filter(Boolean).join(", ");
}
