import type { Locale } from "./locale.ts";

/** What to call each field of a form when its value is refused, by its name in the operation's input. */
export const FIELD_NAMES: ReadonlyMap<string, [polish: string, english: string]> = new Map([
  ["attempts", ["Liczba prób", "Attempts"]],
  ["base", ["Baza", "Base"]],
  ["body", ["Treść", "Text"]],
  ["branch", ["Gałąź", "Branch"]],
  ["certFile", ["Plik certyfikatu", "Certificate file"]],
  ["commit", ["Commit", "Commit"]],
  ["commitMessage", ["Opis commita", "Commit message"]],
  ["currentPassword", ["Obecne hasło", "Present password"]],
  ["dir", ["Folder", "Folder"]],
  ["duration", ["Czas", "Duration"]],
  ["email", ["Adres e-mail", "Email address"]],
  ["files", ["Pliki", "Files"]],
  ["host", ["Adres", "Address"]],
  ["keyFile", ["Plik klucza", "Key file"]],
  ["legacyId", ["Dawny identyfikator", "Former id"]],
  ["link", ["Link", "Link"]],
  ["maxCostUsd", ["Limit kosztu", "Cost limit"]],
  ["maxServers", ["Limit serwerów", "Server limit"]],
  ["maxTurns", ["Limit tur", "Turn limit"]],
  ["message", ["Wiadomość", "Message"]],
  ["name", ["Nazwa", "Name"]],
  ["newPassword", ["Nowe hasło", "New password"]],
  ["password", ["Hasło", "Password"]],
  ["path", ["Ścieżka", "Path"]],
  ["port", ["Port", "Port"]],
  ["prompt", ["Zadanie", "Task"]],
  ["reason", ["Powód", "Reason"]],
  ["sleepAfterSeconds", ["Czas do uśpienia", "Time until sleep"]],
  ["sources", ["Źródła", "Sources"]],
  ["summary", ["Notatka", "Note"]],
  ["tags", ["Tagi", "Tags"]],
  ["text", ["Tekst", "Text"]],
  ["title", ["Tytuł", "Title"]],
  ["until", ["Zestaw testów", "Preset"]],
  ["variables", ["Zmienne", "Variables"]],
]);

/**
 * Says what is wrong with an operation's input by the fields of the form, if the message is about that. A field that
 * nobody types into goes unnamed.
 */
export function describeBadInput(
  { language }: Locale,
  message: string,
  translate: (text: string) => string,
): string | undefined {
  const [, problems] = /^Bad input for [^.]+\. (.*)$/s.exec(message) ?? [];
  const describe = (problem: string): string => {
    const [, field = "", rest = problem] = /^([a-z]\w*): (?:\d+: )?(.*)$/s.exec(problem) ?? [];
    const name = FIELD_NAMES.get(field)?.[language === "pl" ? 0 : 1];
    return name ? `${name}: ${translate(rest)}` : translate(rest);
  };
  return problems
    ?.split(/; (?=[a-z]\w*: )/)
    .map(describe)
    .join("; ");
}
