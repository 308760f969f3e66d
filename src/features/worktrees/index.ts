export { listWorktrees, type WorktreeRow } from "./list.ts";
