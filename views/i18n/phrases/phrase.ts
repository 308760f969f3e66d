// The controller writes its messages once, in English, for the CLI, for agents and into stored records. The page knows
// them again by their words, so one that was stored long ago is translated too.

/**
 * From the English of the source, with `{1}`, `{2}` for its values, to a translation. There `{1}` is the value as it is,
 * such as a name or Git's output, and `<1>` is a value that has words of ours and is translated in turn.
 */
export type Phrases = Record<string, string>;

interface Phrase {
  /** The text around the values. */
  parts: string[];
  translation: string;
}

/** What joins messages, from the loosest to the tightest. */
const JOINTS = [/(?<=\.) (?=\S)|\n/, /; /, /: /, /, /];
/** A message may quote any amount of text, and each level looks through every phrase. */
const MAX_DEPTH = 8;
const MAX_LENGTH = 4_000;

export const splitAtValues = (phrase: string): string[] => phrase.split(/\{\d+\}/);

/** The values with which these parts make up the text. */
function findValues(text: string, [first = "", ...others]: string[]): string[] | undefined {
  if (!text.startsWith(first)) return undefined;
  let from = first.length;
  const values = [];
  for (const [index, part] of others.entries()) {
    const at = index === others.length - 1 ? text.length - part.length : text.indexOf(part, from);
    if (at < from || !text.startsWith(part, at)) return undefined;
    values.push(text.slice(from, at));
    from = at + part.length;
  }
  return from === text.length ? values : undefined;
}

/** Keeps a phrase from taking the sentences around it, or another program's, for a name. */
function isPlausible({ parts, translation }: Phrase, value: string, index: number): boolean {
  if (!/\w\W+\w/.test(parts.join(" "))) return !value.includes(" ") || /\w: $/.test(parts[index] ?? "");
  if (parts[index] === "" && index === 0 && !parts[1]?.match(/^ [A-Z`]/)) return !/[.:;] /.test(value);
  // Problems with several fields come in a row, and each has its own phrase.
  if (/; [\w.]+: /.test(value) && !translation.includes(`<${index + 1}>`)) return false;
  const isQuoted = /^$|(: |\()$/.test(parts[index] ?? "");
  return isQuoted || translation.includes(`<${index + 1}>`) || !/\. [A-Z]/.test(value);
}

export class Phrasebook {
  /** The wordiest comes first, so the first that fits is the one meant. */
  private readonly phrases: Phrase[];

  constructor(phrases: Phrases) {
    this.phrases = Object.entries(phrases)
      .map(([english, translation]) => ({ parts: splitAtValues(english), translation }))
      .sort((a, b) => b.parts.join("").length - a.parts.join("").length);
  }

  /** The pieces of a text that are not our words. */
  listValues(text: string): string[] {
    const found: string[] = [];
    this.translate(text, 0, found);
    return found;
  }

  /** Undefined unless the whole text is one phrase. `found` collects what stays as it is. */
  translatePhrase(text: string, depth = 0, found?: string[]): string | undefined {
    for (const phrase of this.phrases) {
      const values = findValues(text, phrase.parts);
      if (!values?.every((value, index) => isPlausible(phrase, value, index))) continue;
      return phrase.translation.replace(/\{(\d+)\}|<(\d+)>/g, (_, asIs, inTurn) => {
        const value = values[Number(asIs ?? inTurn) - 1] ?? "";
        if (asIs) found?.push(value);
        return asIs ? value : this.translate(value, depth + 1, found);
      });
    }
    return undefined;
  }

  /** Each sentence of a text, with its translation if it is a phrase. */
  divide(text: string): { text: string; translation?: string }[] {
    const sentences = text
      .slice(0, MAX_LENGTH)
      .trim()
      .split(/(?<=\.) +/)
      .filter(Boolean);
    return sentences.map((sentence) => ({ text: sentence, translation: this.translatePhrase(sentence) }));
  }

  /** What is no phrase may be several in a row. */
  translate(text: string, depth = 0, found?: string[]): string {
    // An indented line is a command's own output.
    if (depth > MAX_DEPTH || text.length > MAX_LENGTH || text.startsWith("  ")) return text;
    const whole = this.translatePhrase(text, depth, found);
    if (whole !== undefined) return whole;
    const joint = JOINTS.map((pattern) => pattern.exec(text)).find(Boolean);
    if (!joint) {
      found?.push(text);
      return text;
    }
    const sides = [text.slice(0, joint.index), text.slice(joint.index + joint[0].length)];
    return sides.map((side) => this.translate(side, depth + 1, found)).join(joint[0]);
  }
}
