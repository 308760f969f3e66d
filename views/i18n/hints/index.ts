import { agentHints } from "./agents.ts";
import { databaseHints } from "./databases.ts";
import { generalHints } from "./general.ts";
import type { Hints } from "./hint.ts";
import { landingHints } from "./landing.ts";
import { runHints } from "./runs.ts";
import { serverHints } from "./servers.ts";
import { worktreeHints } from "./worktrees.ts";

export const HINTS: Hints = {
  ...agentHints,
  ...databaseHints,
  ...generalHints,
  ...landingHints,
  ...runHints,
  ...serverHints,
  ...worktreeHints,
};
