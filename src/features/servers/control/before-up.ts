import { Slot } from "../../../core/feature.ts";
import type { Call } from "../../../core/operations/operation.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import type { Scope } from "../../projects/index.ts";

/** Makes a checkout ready for `up`, before anything is registered. `dirs` are the folders that will be served. */
export const beforeUp: Slot<(call: Call, scope: Scope, worktree: Worktree, dirs: string[]) => Promise<void>> =
  new Slot();
