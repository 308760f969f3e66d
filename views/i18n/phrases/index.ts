import { accessPhrases } from "./access.ts";
import { agentPhrases } from "./agents.ts";
import { clusterPhrases } from "./cluster.ts";
import { configPhrases } from "./config.ts";
import { databasePhrases } from "./databases.ts";
import { generalPhrases } from "./general.ts";
import { initPhrases } from "./init.ts";
import { knowledgePhrases } from "./knowledge.ts";
import { landingPhrases } from "./landing.ts";
import type { Phrases } from "./phrase.ts";
import { projectPhrases } from "./projects.ts";
import { runPhrases } from "./runs.ts";
import { serverPhrases } from "./servers.ts";
import { worktreePhrases } from "./worktrees.ts";

export const POLISH_PHRASES: Phrases = {
  ...accessPhrases,
  ...agentPhrases,
  ...clusterPhrases,
  ...configPhrases,
  ...databasePhrases,
  ...generalPhrases,
  ...initPhrases,
  ...knowledgePhrases,
  ...landingPhrases,
  ...projectPhrases,
  ...runPhrases,
  ...serverPhrases,
  ...worktreePhrases,
};
