// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file exists to find them
/** The last one may be unfinished, in a line that was cut. */
const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|(?=…?$))|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -~]?)/g;
const COLOUR = /^\x1b\[[\d;]*m$/;
const CONTROL = /[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Removes everything that could command a terminal, except colours. Newlines and tabs stay. */
export function colouredText(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, (sequence) => (COLOUR.test(sequence) ? sequence : "")).replace(CONTROL, "");
}

/** As `colouredText`, without the colours. */
export function plainText(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");
}

export function plainLine(text: string): string {
  return plainText(text).replace(/[\n\t]+/g, " ");
}

export function clip(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).toWellFormed()}…`;
}

/** Quotes a word for a command that the user may paste into a shell. */
export function shellWord(word: string): string {
  // zsh replaces `=name` with the path of that program.
  return /^(?!=)[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** An option with its value. One that begins with a dash is joined to it, or it could be read as another option. */
export function optionWords(flag: string, value: string): string[] {
  return value.startsWith("-") ? [`${flag}=${value}`] : [flag, value];
}

/** One of our commands, to paste into a shell. Operands and values stay what they are, whatever they begin with. */
export function wtsCommand(name: string, operands: string[], options: Record<string, string | boolean> = {}): string {
  const flags = Object.entries(options).flatMap(([option, value]) =>
    typeof value === "string" ? optionWords(`--${option}`, value) : value ? `--${option}` : [],
  );
  const hasDash = operands.some((operand) => operand.startsWith("-"));
  const words = hasDash ? [...flags, "--", ...operands] : [...operands, ...flags];
  return ["wts", name, ...words.map(shellWord)].join(" ");
}

/** Names the first few of a list, for a message. `total` is for a list that was already cut. */
export function shortList(names: string[], most = 10, total: number = names.length): string {
  const shown = names.slice(0, most);
  return shown.join(", ") + (total > shown.length ? ` and ${total - shown.length} more` : "");
}

/** The words of a name in lower-case ASCII letters and digits, with accents dropped. */
export function asciiWords(text: string): string[] {
  const unaccented = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ł", "l");
  return unaccented.match(/[a-z0-9]+/g) ?? [];
}
