import script from "../../../views/client/features/terminal-opener.js" with { type: "text" };
import { terminalTexts } from "../../../views/i18n/terminal.ts";
import { TerminalTab } from "../../../views/pages/terminal.tsx";
import styles from "../../../views/styles/terminal.css" with { type: "text" };
import { monitorAgents } from "../../features/agents/index.ts";
import { getShell } from "../../features/terminals/index.ts";
import type { DashboardModule } from "../module.ts";
import { terminalRoutes } from "../terminal/routes.ts";

export const terminalModule: DashboardModule = {
  styles: [styles],
  scripts: [script],
  routes: terminalRoutes,
  lateAssets: { folder: "terminal", load: async () => (await import("../terminal/assets.ts")).TERMINAL_ASSETS },
  worktreeTabs: [
    {
      tab: "terminal",
      accounts: "operator",
      label: (locale) => locale.texts(terminalTexts).terminal,
      topics: ["agents"],
      async render(visit, { projectId }, { path }) {
        const target = { projectId, worktreePath: path };
        const [{ agents }, { running }] = await Promise.all([
          visit.call(monitorAgents, { worktree_paths: [path], fresh: false }),
          visit.call(getShell, target),
        ]);
        const interactive = agents.filter(({ live, mode }) => live && mode === "tmux");
        return <TerminalTab locale={visit.locale} target={target} agents={interactive} hasShell={running} />;
      },
    },
  ],
};
