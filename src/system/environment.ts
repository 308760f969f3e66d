export type Environment = Record<string, string>;

/** Given to an agent that we start, so that what it does has its name on it. */
export const AGENT_TOKEN_VARIABLE = "WORKTREE_SWITCHER_AGENT_TOKEN";

/** Set by coding agents. Dev servers act on them too: Astro turns itself into a daemon. */
const AGENT_MARKERS = [
  "CLAUDECODE",
  "CLAUDE_CODE",
  "AI_AGENT",
  "AGENT",
  "CODEX_THREAD_ID",
  "CODEX_SANDBOX",
  "CURSOR_AGENT",
  "GEMINI_CLI",
  "OPENCODE",
  "ANTIGRAVITY_AGENT",
];

/** They describe one agent's session, or an editor's terminal, without proving that an agent is calling. */
const AGENT_SESSION =
  /^(CURSOR_TRACE_ID|CLAUDE_PROJECT_DIR|CLAUDE_CODE_(SESSION_ID|CHILD_SESSION|ENTRYPOINT|SSE_PORT)|CODEX_SANDBOX_.*)$/;

/** Git variables that say how to reach a remote. The others redirect Git to another repository, index or config. */
const GIT_TRANSPORT = /^GIT_(SSH|SSL|ASKPASS|PROXY|EXEC_PATH)/;

/** `npm run` and its kin describe their own package to children, which misleads another package manager. */
const PACKAGE_SCRIPT = /^(npm_(?!config_(registry|userconfig|cache)$)|INIT_CWD$|NODE$)/;

/** The name of the variable that shows this process to be run by a coding agent, if any. */
export function agentMarker(): string | undefined {
  return AGENT_MARKERS.find((name) => process.env[name]);
}

export function withoutVariables(unwanted: (name: string) => boolean): Environment {
  const entries = Object.entries(process.env).filter(([name, value]) => value !== undefined && !unwanted(name));
  return Object.fromEntries(entries) as Environment;
}

export function isAgentVariable(name: string): boolean {
  return AGENT_MARKERS.includes(name) || AGENT_SESSION.test(name);
}

/** What our children inherit: nothing that describes us, our secrets, or whoever started us. */
export function childEnvironment(searchPath?: string | null): Environment {
  const environment = withoutVariables(
    (name) =>
      isAgentVariable(name) ||
      name.startsWith("WORKTREE_SWITCHER_") ||
      (name.startsWith("GIT_") && !GIT_TRANSPORT.test(name)) ||
      PACKAGE_SCRIPT.test(name),
  );
  return searchPath ? { ...environment, PATH: searchPath } : environment;
}
