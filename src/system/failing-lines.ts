// Finds, in what a server, a set-up, a run or an agent has printed, the lines that say why it failed.
import { clip, plainText } from "./text.ts";

/** How runtimes, compilers, bundlers and package managers state an error. */
const ERROR =
  /(error|exception)( ?\[\w+\]| TS\d+)?:|^\W*(error|fatal|panic|failed to)\b|\[\w*ERROR\]|\bERR_PNPM_|panicked at|out of memory/i;
/** How test runners and linters begin a report, and the place that Node and Python print before an error. */
const REPORT =
  /\b(FAIL|FAILED|FAILURES?|Traceback)\b|^\s*(not ok\b|[✗✖✘×●]|E {3}|\(fail\)|\d+\) \S)|^\s*\d+:\d+\s+error\b|^(file:\/\/)?\/\S+:\d+$/;
/** These end a report. A test that passed may have any of those words in its name. */
const SUCCESS = /^\s*([✓✔√ℹ]|ok\b|PASS\b|\(pass\)|--- PASS|=== RUN|# Subtest)|(\.\.\. ok|PASSED.*)$/;
/** Our own notes, a line cut before its text began, and what npm and the runtimes add around any failure. */
const BOILERPLATE =
  /^\s*$|^[\s│|]*…$|^\[wts\] |^> |^npm (error|ERR!)($| (Lifecycle|code \d|path|workspace|location|command|A complete log))|^(Node\.js|Bun) v\d/;
const FOREIGN_FRAME = /^(npm error)?\s+(at )?.*\(?(node:[\w/]+:\d|node_modules\/.*:\d)/;
/** Python prints the frame's source on the lines below it. */
const FOREIGN_PYTHON_FRAME = /^ {2}File "(<frozen |.*\/(site-packages|dist-packages|lib\/python[\d.]+)\/)/;
const NPM_ERROR = /^npm (error|ERR!) /;

const CONTEXT_LINES = 14;
const MAX_REPORTS = 40;
const MAX_BYTES = 3_000;
const MAX_LINE_LENGTH = 240;
const CAUSE_LINES = 14;
const LAST_WORDS = 3;

/** Whether this line states an error, and is not source code in a stack trace. */
export function statesAnError(line: string): boolean {
  return ERROR.test(line) && !/^\s+(at|throw|raise) /.test(line);
}

/** Shortens the longest reports first, so that each keeps its opening. */
function fit(reports: string[][], maxLines: number, leastEach: number): string[] {
  const cutTo = (length: number): string[] => reports.flatMap((report) => report.slice(0, length));
  let length = CONTEXT_LINES;
  while (length > leastEach && cutTo(length).length > maxLines) length--;
  return cutTo(length).slice(0, maxLines);
}

function withinBytes(lines: string[]): string[] {
  let bytes = 0;
  return lines.filter((line) => {
    bytes += Buffer.byteLength(JSON.stringify(line));
    return bytes <= MAX_BYTES;
  });
}

/** Reads output a line at a time, and keeps each report of a failure with the lines after it. */
export class FailingLines {
  private readonly reports: string[][] = [];
  private readonly last: string[] = [];
  private context = 0;
  private inForeignFrame = false;

  /** More output would not change `firstReports`. */
  get isFull(): boolean {
    return this.reports.length >= MAX_REPORTS;
  }

  see(printed: string): void {
    const line = clip(plainText(printed.slice(0, 4 * MAX_LINE_LENGTH)), MAX_LINE_LENGTH);
    this.inForeignFrame = FOREIGN_PYTHON_FRAME.test(line) || (this.inForeignFrame && line.startsWith("    "));
    if (this.inForeignFrame || BOILERPLATE.test(line) || FOREIGN_FRAME.test(line)) return;
    // npm puts its prefix on every line of one report.
    const text = NPM_ERROR.test(this.last.at(-1) ?? "") ? line.replace(NPM_ERROR, "") : line;
    if (this.last.push(line) > CONTEXT_LINES) this.last.shift();
    // npm follows some errors with its whole help.
    if (SUCCESS.test(text) || text === "Usage:") this.context = 0;
    else if (statesAnError(text) || REPORT.test(text) || NPM_ERROR.test(text)) {
      this.context = CONTEXT_LINES;
      this.reports.push([]);
    }
    if (this.context-- > 0) this.reports.at(-1)?.push(line);
  }

  /** For a test run: its first reports whole, else its last lines. */
  firstReports(): string[] {
    const reports = this.distinctReports();
    return withinBytes(reports.length > 0 ? fit(reports, MAX_REPORTS, CONTEXT_LINES) : this.last);
  }

  /** For an error message: a few reports in short, and the last words, which may name no error and still be the cause. */
  cause(which: "first" | "last"): string[] {
    const all = this.distinctReports();
    if (all.length === 0) return withinBytes(this.last);
    const found = fit(which === "first" ? all.slice(0, 4) : all.slice(-4), CAUSE_LINES, 1);
    const lastWords = this.last
      .slice(-LAST_WORDS)
      .filter((line) => /^\w/.test(line) && !NPM_ERROR.test(line) && !found.includes(line));
    return withinBytes([...found, ...lastWords]);
  }

  /** Many programs repeat each report at the end. */
  private distinctReports(): string[][] {
    return [...new Map(this.reports.map((report) => [report.join("\n"), report])).values()];
  }
}

/** Why a command failed. The first errors cause the later ones, except in a program that had been running for long. */
export function findCause(output: string[], which: "first" | "last" = "first"): string[] {
  const finder = new FailingLines();
  for (const line of output) finder.see(line);
  return finder.cause(which);
}
