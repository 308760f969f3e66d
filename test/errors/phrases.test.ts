import { expect, test } from "bun:test";
import { z } from "zod";
import { parseInput } from "../../src/core/operations/dispatch.ts";
import { Locale } from "../../views/i18n/locale.ts";
import { POLISH_PHRASES, translate, translateActivity } from "../../views/i18n/phrases/index.ts";

const inPolish = (message) => translate(new Locale("pl"), message);

test("each phrase is known again by its words, and not taken for another", () => {
  const fill = (text) => text.replace(/[{<](\d+)[}>]/g, "name$1");
  // Two values side by side are shown side by side, so it does not matter where one ends.
  const mistaken = Object.entries(POLISH_PHRASES).filter(([en, pl]) => inPolish(fill(en)) !== fill(pl));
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

test("what is wrong with a form's fields is said in Polish", async () => {
  const schema = z.object({
    count: z.int().min(1),
    name: z.string().max(2),
    kind: z.enum(["a", "b"]),
    email: z.email(),
    path: z.string(),
  });
  const send = async () => parseInput("save", schema, { count: 0, name: "long", kind: "c", email: "me" });
  expect(await send().catch(({ message }) => inPolish(message))).toBe(
    "Nieprawidłowe dane dla save. count: oczekiwano co najmniej 1; name: za dużo znaków (najwyżej 2); " +
      'kind: oczekiwano jednego z: "a"|"b"; email: nieprawidłowy adres e-mail; path: brak wartości',
  );
});

test("an agent's activity is translated only where it is ours", () => {
  const activity = (text) => translateActivity(new Locale("pl"), text);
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
