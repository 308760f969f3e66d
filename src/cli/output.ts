import type { AppError } from "../core/errors.ts";
import { colouredText, plainLine, plainText } from "../system/text.ts";
import { type Channel, isTerminal, STDERR, STDOUT, write } from "./channels.ts";

/** The codes that begin and end each. `styleText` would load `node:util`, which slows every command. */
const STYLES = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39], cyan: [36, 39] };

type Style = keyof typeof STYLES;

let json = false;

export function useJson(wanted: boolean): void {
  json = wanted;
}

export function usesJson(): boolean {
  return json;
}

export function hasColour(channel: Channel = STDOUT): boolean {
  if (json || process.env.NO_COLOR) return false;
  return process.env.FORCE_COLOR ? process.env.FORCE_COLOR !== "0" : isTerminal(channel) && process.env.TERM !== "dumb";
}

/** Makes any text safe for one line of a terminal, and colours it. `print` drops the colour where none is wanted. */
export function paint(style: Style | undefined, text: string): string {
  if (!style) return plainLine(text);
  const [begin, end] = STYLES[style];
  return `\x1b[${begin}m${plainLine(text)}\x1b[${end}m`;
}

/** Writes a line for people. Whatever it holds, it can only ever be text and colour. */
export function print(text: string, channel: Channel = STDOUT): void {
  write(`${hasColour(channel) ? colouredText(text) : plainText(text)}\n`, channel);
}

export function printJson(value: unknown): void {
  const text = JSON.stringify(value, null, isTerminal(STDOUT) ? 2 : undefined);
  // JSON lets C1 controls through, and some terminals obey them.
  write(`${text.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`)}\n`);
}

/** Prints a command's result: `value` under `--json`, else what `forPeople` makes. */
export async function show(value: unknown, forPeople: () => string | Promise<string>): Promise<void> {
  if (json) printJson(value);
  else print(await forPeople());
}

export function showProgress(message: string): void {
  if (!json) print(paint("dim", message), STDERR);
}

export function showError(error: AppError): void {
  if (json) {
    printJson({ error });
    return;
  }
  const log = Array.isArray(error.details?.log) ? error.details.log.map((line) => paint("dim", `  │ ${line}`)) : [];
  const lines = [
    `${paint("red", "error:")} ${plainText(error.message)}`,
    ...log,
    `${paint("cyan", "hint:")} ${plainText(error.hint)}`,
    ...error.remedies.flatMap(({ label, command }) =>
      command && !error.hint.includes(`\`${command}\``) ? `  ${paint("dim", `${label}:`)} ${plainLine(command)}` : [],
    ),
  ];
  print(lines.join("\n"), STDERR);
}

const STATE_STYLES: Record<string, Style> = { running: "green", starting: "yellow", failed: "red" };

export function paintState(state: string): string {
  return paint(STATE_STYLES[state] ?? "dim", state);
}

export function canAsk(): boolean {
  return !json && isTerminal(STDERR) && Boolean(process.stdin.isTTY);
}

/** Asks a question in the terminal. Undefined after Ctrl-D, and when there is no terminal: then nothing may prompt. */
export async function ask(question: string): Promise<string | undefined> {
  if (!canAsk()) return undefined;
  const prompt = (await import("node:readline/promises")).createInterface({
    input: process.stdin,
    output: process.stderr,
  });
  prompt.on("SIGINT", () => {
    write("\n", STDERR);
    process.exit(130);
  });
  // Ctrl-D rejects the question.
  const answer = await prompt.question(`${plainText(question)} `).catch(() => undefined);
  prompt.close();
  return answer?.trim();
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await ask(`${question} [y/N]`)) ?? "");
}
