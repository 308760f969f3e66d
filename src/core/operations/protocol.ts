/** Request headers that describe the caller. Values are percent-encoded. */
export const CALLER_HEADERS = {
  directory: "x-switcher-directory",
  searchPath: "x-switcher-path",
  credential: "x-switcher-credential",
  /** A secret that one bridge makes up, to tell its client from others that use the MCP token. */
  clientId: "x-switcher-client",
  clientName: "x-switcher-client-name",
} as const;

export type CallerHeaders = Partial<Record<keyof typeof CALLER_HEADERS, string>>;

/** Milliseconds that the caller will wait for a job before it takes the job's id instead. */
export const JOB_WAIT_HEADER = "x-switcher-patience";

/** A random id that the caller makes up for its call, so that it can cancel the call before it has an answer. */
export const JOB_HEADER = "x-switcher-job";

/**
 * Says that the body's first line holds the caller's variables as JSON: they can be too large for a header. Its value
 * is `localProof`, because variables can make a program run any code.
 */
export const ENVIRONMENT_HEADER = "x-switcher-environment";

/** On every answer. By it a browser tells the controller from another server that has taken its port. */
export const CONTROLLER_HEADER = "x-switcher-controller";

/** No call blocks longer than this: MCP clients give up after 60 s. */
export const MAX_WAIT_MS = 20_000;

export function encodeCallerHeaders(values: CallerHeaders): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [key, name] of Object.entries(CALLER_HEADERS)) {
    const value = values[key as keyof CallerHeaders];
    if (value) headers[name] = encodeURIComponent(value);
  }
  return headers;
}

/** Holds the id of the test run that a process is part of. */
export const RUN_VARIABLE = "WORKTREE_SWITCHER_RUN";
