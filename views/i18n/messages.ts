// The controller writes for a terminal, in English, with full paths and UTC times. This says the same on a page.
import { explainError } from "./errors/index.ts";
import { describeBadInput } from "./fields.ts";
import { LEFT_OUT } from "./hints/hint.ts";
import { HINTS } from "./hints/index.ts";
import type { Language, Locale } from "./locale.ts";
import { activityPhrases } from "./phrases/activities.ts";
import { englishPhrases } from "./phrases/english.ts";
import { POLISH_PHRASES } from "./phrases/index.ts";
import { Phrasebook, type Phrases } from "./phrases/phrase.ts";
import { validationPhrases } from "./phrases/validation.ts";
import { isForTerminal } from "./terminal-talk.ts";
import { nameWorktrees } from "./worktree-names.ts";

const UTC_TIME = /\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z/g;

function listHints(language: Language): Phrases {
  const entries = Object.entries(HINTS).flatMap(([hint, words]) => {
    const [polish, english = hint] = [words].flat();
    return words === LEFT_OUT ? [] : [[hint, language === "pl" ? polish : english]];
  });
  return Object.fromEntries(entries);
}

const phrasebooks: Partial<Record<Language, Phrasebook>> = {};
/** Kept apart, since nothing may go missing from a message: it can quote another program. */
const leftOut = new Phrasebook(
  Object.fromEntries(Object.entries(HINTS).flatMap(([hint, words]) => (words === LEFT_OUT ? [[hint, ""]] : []))),
);

/** It has the hints too, since some records keep an error as one text. */
function openPhrasebook(language: Language): Phrasebook {
  phrasebooks[language] ??= new Phrasebook({
    ...(language === "pl" ? { ...POLISH_PHRASES, ...validationPhrases } : englishPhrases),
    ...listHints(language),
  });
  return phrasebooks[language];
}

/** Only the Polish has every phrase. */
function listValues(text: string): string[] {
  return openPhrasebook("pl").listValues(text);
}

function inReadersTime(locale: Locale, text: string): string {
  return text.replace(UTC_TIME, (time) => (Number.isNaN(Date.parse(time)) ? time : locale.dateTime(time)));
}

/** A message of the controller's, for this reader. What Git or another program said stays as it is. */
export function translate(locale: Locale, message: string): string {
  const inLanguage = (text: string): string => openPhrasebook(locale.language).translate(text);
  const named = nameWorktrees(locale, message, listValues);
  return inReadersTime(locale, describeBadInput(locale, named, inLanguage) ?? inLanguage(named));
}

const polishActivities = new Phrasebook(activityPhrases);

/** An agent's own words stay as they are. One that could not start has an error of ours in their place. */
export function translateActivity(
  locale: Locale,
  { activity = "", state }: { activity?: string; state?: string },
): string {
  const ours = locale.language === "pl" ? polishActivities.translatePhrase(activity) : undefined;
  return ours ?? (state === "failed" ? translate(locale, activity) : activity);
}

/** The parts of a hint, each with the page's own words for it if it has any. */
export function divideHint({ language }: Locale, hint: string): { text: string; translation?: string }[] {
  return openPhrasebook(language)
    .divide(hint)
    .map(({ text, translation }) => ({ text, translation: leftOut.translatePhrase(text) ?? translation }));
}

/** What to do about an error on the page. The advice for its code stands in for each part that has no words of its own. */
export function advise(locale: Locale, { code, hint }: { code?: string; hint: string }): string {
  const { advice } = explainError(locale, code);
  const parts = divideHint(locale, nameWorktrees(locale, hint, listValues)).map(
    ({ text, translation }) => translation ?? advice ?? (locale.language === "en" && !isForTerminal(text) ? text : ""),
  );
  return inReadersTime(locale, [...new Set(parts)].filter(Boolean).join(" ") || (advice ?? ""));
}
