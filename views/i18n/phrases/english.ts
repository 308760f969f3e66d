import type { Phrases } from "./phrase.ts";

/** An English page shows a message as it is, but for these, which speak of the terminal or of a program's input. */
export const englishPhrases: Phrases = {
  "Open mode asks for no token, so it is refused with --host off loopback and with --public-url.":
    "Open mode asks for no token, so it is refused while other devices can reach the dashboard.",
  "Name a worktree (MCP: worktreePath).": "Choose a worktree.",
  "{1} was not started with --interactive.": "{1} is not interactive.",
  "That claimToken matches no claim.": "That token matches no claim.",
  "That claimToken is for another project.": "That token is for another project.",
  "--until needs an agent that works by itself, and {1} would run in a terminal or a window.":
    "A goal needs an agent that works by itself, and {1} would run in a terminal or a window.",
  "--carry takes the work of the worktree that you are in, which must have a commit.":
    "Work can be carried only from a worktree that has a commit.",
  "Running {1} on the merged content in pool {2} (wts test logs -f {3})":
    "Running {1} on the merged content in pool {2} (run {3})",
  "Running {1} on the merged content (wts test logs -f {2})": "Running {1} on the merged content (run {2})",
  "Too small: expected number to be >={1}": "expected at least {1}",
  "Too big: expected number to be <={1}": "expected at most {1}",
  "Too small: expected string to have >={1} characters": "too few characters (at least {1})",
  "Too big: expected string to have <={1} characters": "too many characters (at most {1})",
  "Invalid input: expected {1}, received undefined": "a value is needed",
};
