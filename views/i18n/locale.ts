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

const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ["year", 365 * 86_400],
  ["month", 30 * 86_400],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

/** The reader's language and time zone. */
export class Locale {
  constructor(
    readonly language: Language,
    private readonly timeZone?: string,
  ) {}

  texts<Texts>(catalogue: Catalogue<Texts>): Texts {
    return catalogue[this.language];
  }

  /** "5 min ago", "in 2 hr". */
  relative(time: string): string {
    const seconds = (Date.parse(time) - Date.now()) / 1000;
    const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? ["second", 1];
    const amount = unit === "second" && seconds <= 0 ? 0 : Math.round(seconds / size);
    return new Intl.RelativeTimeFormat(this.language, { style: "short", numeric: "auto" }).format(amount, unit);
  }

  bytes(count: number): string {
    return prettyBytes(count, { locale: this.language, maximumFractionDigits: count < 1e9 ? 0 : 1 });
  }

  dateTime(time: string): string {
    return new Date(time).toLocaleString(this.language, {
      dateStyle: "medium",
      timeStyle: "medium",
      timeZone: this.timeZone,
    });
  }
}
