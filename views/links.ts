/** The URL of a view. Every view lives in the query, so the first page can be one shell that holds no data. */
export function link(view: string, parameters: Record<string, string | undefined> = {}): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `/?${new URLSearchParams([["view", view], ...given])}`;
}

export function projectLink(
  project: string,
  tab?: string,
  parameters: Record<string, string | undefined> = {},
): string {
  return link("project", { project, tab, ...parameters });
}

/** `worktree` is its path. */
export function worktreeLink(
  project: string,
  worktree: string,
  tab?: string,
  parameters: Record<string, string | undefined> = {},
): string {
  return link("worktree", { project, worktree, tab, ...parameters });
}

/** Its branch, or its folder when it has none. */
export function worktreeName({ branch, path }: { branch: string | null; path: string }): string {
  return branch ?? path.slice(path.lastIndexOf("/") + 1);
}
