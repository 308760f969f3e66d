// What a page may say. Each function returns the faults that it finds, with what to do about them.
import { EXPLANATIONS } from "../../../views/i18n/errors/index.ts";
import { HINTS } from "../../../views/i18n/hints/index.ts";
import { LANGUAGES, Locale } from "../../../views/i18n/locale.ts";
import { advise, divideHint, translate } from "../../../views/i18n/messages.ts";
import { isForTerminal } from "../../../views/i18n/terminal-talk.ts";

const LOCALES = LANGUAGES.map((language) => new Locale(language));
/** Words that hardly an English phrase is without, and that Polish lacks. */
const ENGLISH =
  /(?<![\p{L}/._-])(the|an|of|in|at|is|are|was|has|have|not|it|its|and|or|with|for|from|that|this|more|now)(?![\p{L}/_-])/iu;
/** A value, a command or a key, a section of the config, a file's name, or a number. */
const FACT = /Value\d+|`[^`]+`|\[[\w.]+\]|[\w-]*\.(toml|json|env|gitignore)\b|\b\d+(\.\d+)*\b/g;

function findFault({ language }: Locale, text: string): string | undefined {
  if (isForTerminal(text)) return "is written for a terminal";
  return language === "pl" && ENGLISH.test(text.replace(/`[^`]*`/g, "")) ? "is partly English" : undefined;
}

export function checkMessage(message: string): string[] {
  return LOCALES.flatMap((locale) => {
    const shown = translate(locale, message.replace(/\. $/, "."));
    const fault = findFault(locale, shown);
    return fault ? `"${shown}" ${fault} (${locale.language}): see views/i18n/phrases` : [];
  });
}

/** The arguments of our own commands are no facts: a page has a button for each. */
function listFacts(text: string): string[] {
  return text.replace(/`(wts |--)[^`]*`/g, "").match(FACT) ?? [];
}

/** The code is unknown where an error is made from another. */
export function checkHint(code: string | undefined, hint: string): string[] {
  if (code && !EXPLANATIONS.has(code)) return [`give ${code} a title and advice in views/i18n/errors`];
  return LOCALES.flatMap((locale) => {
    const shown = advise(locale, { code, hint });
    const faulty = divideHint(locale, hint).filter(({ text, translation }) => {
      if (translation !== undefined) return findFault(locale, translation);
      // Nothing is known of a sentence that is all value.
      if (/^Value\d+\.?$/.test(text)) return false;
      const alone = advise(locale, { code, hint: text });
      return !alone || listFacts(text).some((fact) => !shown.includes(fact.replaceAll("`", "")));
    });
    return faulty.map(({ text }) => `give "${text.trim()}" (${code}) words for the page in views/i18n/hints`);
  });
}

/** The page's own words are held to the same. */
export function checkOwnWords(): string[] {
  const english = Object.entries(HINTS).map(([hint, words]) => (typeof words === "string" ? hint : words[1]));
  const polish = Object.values(HINTS).map((words) => [words].flat()[0] ?? "");
  for (const [title, advice, inEnglish = ""] of EXPLANATIONS.values()) {
    polish.push(title, advice);
    english.push(inEnglish);
  }
  return LOCALES.flatMap((locale) =>
    (locale.language === "pl" ? polish : english).flatMap((text) => {
      const fault = findFault(locale, text);
      return fault ? `views/i18n: "${text}" ${fault}` : [];
    }),
  );
}
