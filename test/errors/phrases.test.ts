import { expect, test } from "bun:test";
import { z } from "zod";
import { parseInput } from "../../src/core/operations/dispatch.ts";
import { LEFT_OUT } from "../../views/i18n/hints/hint.ts";
import { HINTS } from "../../views/i18n/hints/index.ts";
import { Locale } from "../../views/i18n/locale.ts";
import { translate, translateActivity } from "../../views/i18n/messages.ts";
import { POLISH_PHRASES } from "../../views/i18n/phrases/index.ts";

const inPolish = (message) => translate(new Locale("pl"), message);

test("each phrase is known again by its words, and not taken for another", () => {
  const fill = (text) => text.replace(/[{<](\d+)[}>]/g, "name$1");
  const hints = Object.entries(HINTS).flatMap(([hint, words]) =>
    words === LEFT_OUT ? [] : [[hint, [words].flat()[0]]],
  );
  // Two values side by side are shown side by side, so it does not matter where one ends.
  const mistaken = [...Object.entries(POLISH_PHRASES), ...hints].filter(([en, pl]) => inPolish(fill(en)) !== fill(pl));
  expect(mistaken).toEqual([]);
});

test.each([
  [
    "The server of web in fix/login exited with code 1 before it was ready. It wants port 3000, which is in use by another program.",
    "Serwer web w fix/login zakończył się z kodem 1, zanim był gotowy. Potrzebuje portu 3000, którego używa inny program.",
  ],
  [
    "/my shop/config.toml: projects.web.port: expected a port from 1 to 65535, without quotes; prot: unknown key",
    "/my shop/config.toml: projects.web.port: oczekiwano portu od 1 do 65535, bez cudzysłowu; prot: nieznany klucz",
  ],
  [
    "1 of 3 were restored. There is no removed worktree a. There is no removed worktree b.",
    "Przywrócono 1 z 3. Nie ma usuniętego drzewa a. Nie ma usuniętego drzewa b.",
  ],
])("a message that is made of several is translated throughout: %s", (message, polish) => {
  expect(inPolish(message)).toBe(polish);
});

test("what is wrong with a form is said by its fields' names, in each language", async () => {
  const schema = z.object({
    maxTurns: z.int().min(1),
    name: z.string().max(2),
    hiddenKind: z.enum(["a", "b"]),
    email: z.email(),
    path: z.string(),
  });
  const send = async () => parseInput("save_it", schema, { maxTurns: 0, name: "long", hiddenKind: "c", email: "me" });
  const { message } = await send().catch((error) => error);
  expect(inPolish(message)).toBe(
    "Limit tur: oczekiwano co najmniej 1; Nazwa: za dużo znaków (najwyżej 2); " +
      'oczekiwano jednego z: "a"|"b"; Adres e-mail: nieprawidłowy adres e-mail; Ścieżka: brak wartości',
  );
  expect(translate(new Locale("en"), message)).toStartWith(
    "Turn limit: expected at least 1; Name: too many characters (at most 2); ",
  );
});

test("an agent's activity is translated only where it is ours", () => {
  const activity = (text, state) => translateActivity(new Locale("pl"), { activity: text, state });
  expect(activity("Git is not on the PATH.", "failed")).toBe("W PATH nie ma Gita.");
  expect(activity("Git is not on the PATH.", "running")).toBe("Git is not on the PATH.");
  expect(activity("Needs permission: Bash git push")).toBe("Prosi o zgodę: Bash git push");
  expect(activity("Ready, I think. Stopped")).toBe("Ready, I think. Stopped");
});

test("names, and what other programs say, stay as they are", () => {
  expect(inPolish("Git failed in /a: fatal: b is not a folder.")).toBe(
    "Git zgłosił błąd w /a: fatal: b is not a folder.",
  );
  expect(inPolish("There is no project the user.")).toBe("Nie ma projektu the user.");
  expect(inPolish("There is no project $& {2} <1>.")).toBe("Nie ma projektu $& {2} <1>.");
  for (const foreign of ["  Running postinstall", "Unexpected token in the first line"])
    expect(inPolish(foreign)).toBe(foreign);
});
