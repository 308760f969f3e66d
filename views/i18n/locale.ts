import { LRUCache } from "lru-cache";
import prettyBytes from "pretty-bytes";

export const LANGUAGES = ["en", "pl"] as const;
export type Language = (typeof LANGUAGES)[number];

/** Every text in both languages. Declare the Polish as `typeof en`, and a missing key fails the type check. */
export type Catalogue<Texts> = Record<Language, Texts>;

/** Picks by Polish plural rules: 1 plik, 2 pliki, 5 plików. */
export function polishPlural(count: number, one: string, few: string, many: string): string {
  const form = new Intl.PluralRules("pl").select(count);
  return `${count} ${form === "one" ? one : form === "few" ? few : many}`;
}

export function englishPlural(count: number, one: string, other: string = `${one}s`): string {
  return `${count} ${count === 1 ? one : other}`;
}

/** Making a format takes far longer than using it. By language and time zone. */
const dateTimeFormats = new LRUCache<string, Intl.DateTimeFormat>({ max: 20 });

/** The reader's language and time zone, and the names by which they know the worktrees. */
export class Locale {
  constructor(
    readonly language: Language,
    private readonly timeZone?: string,
    /** By path. */
    readonly worktreeNames: ReadonlyMap<string, string> = new Map(),
  ) {}

  texts<Texts>(catalogue: Catalogue<Texts>): Texts {
    return catalogue[this.language];
  }

  bytes(count: number): string {
    return prettyBytes(count, { locale: this.language, maximumFractionDigits: count < 1e9 ? 0 : 1 });
  }

  dateTime(time: string): string {
    const { language, timeZone } = this;
    const key = `${language} ${timeZone}`;
    const format =
      dateTimeFormats.get(key) ??
      new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "medium", timeZone });
    dateTimeFormats.set(key, format);
    return format.format(new Date(time));
  }
}
