/** What these do has no place on a page, so a page may send its reader to them. */
const ONLY_IN_A_TERMINAL = [
  "doctor",
  "open",
  "url",
  "stop",
  "backup",
  "exec",
  "claude",
  "project add",
  "agent attach",
  "auth mode",
  "account recover",
  "identity",
  "cluster init",
  "cluster connect",
  "cluster invite",
  "worker join",
  "wt queue --resume",
];

const PASTED_COMMAND = new RegExp(
  `\`(?!wts |--)[^\`]* [^\`]*\`|\`wts (${ONLY_IN_A_TERMINAL.join("|")})\\b[^\`]*\``,
  "g",
);
const FLAG = /(^|[\s(`])--[a-z]/;
const OUR_COMMAND = /(^|[(`])wts [a-z]/;
/** A tool such as claim_project, or a field such as projectId. A config key is written as code. */
const FOR_PROGRAMS = /\(MCP:|\bdetails\.|\s(?!pg_)[a-z]+(_[a-z]+)+(?=[\s.,]|$)|\s[a-z]+([A-Z][a-z]+)+\b/;

/** Whether a text names a flag, a tool, a field of the JSON, or a command of ours that has a button on a page. */
export function isForTerminal(text: string): boolean {
  const words = text
    .split(/(`[^`]*`)/)
    .map((part) => part.replace(PASTED_COMMAND, ""))
    .join("");
  return [FLAG, OUR_COMMAND, FOR_PROGRAMS].some((pattern) => pattern.test(words));
}
