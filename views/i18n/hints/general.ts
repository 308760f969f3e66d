import { type Hints, LEFT_OUT } from "./hint.ts";

export const generalHints: Hints = {
  "Try again.": "Spróbuj ponownie.",
  "Nothing was changed.": "Niczego nie zmieniono.",
  "Pass one of: {1}.": LEFT_OUT,
  "{1} takes: {2}.": LEFT_OUT,
  'Send an object such as {"limit":5}.': LEFT_OUT,
  "Write one NAME=value on each line.": "W każdym wierszu wpisz jedną parę NAZWA=wartość.",
  "The projects are: {1}.": "Dostępne projekty: {1}.",
  "Use `wts project add PATH`, or start the controller with another --browse-root.": [
    "Dodaj go w terminalu: `wts project add ŚCIEŻKA`.",
    "Add it in a terminal, with `wts project add PATH`.",
  ],
  "Choose another folder, or {1}.": ["Wybierz inny folder albo {1}.", "Choose another folder, or {1}."],
  "Fix that line.": "Popraw ten wiersz.",
  "The file must be TOML, saved as UTF-8.": "Plik musi być w formacie TOML, zapisany jako UTF-8.",
  "Correct the file; docs/configuration.md lists its keys.": "Popraw plik; jego klucze wymienia docs/configuration.md.",
  "Correct the name; docs/environment.md lists the placeholders.":
    "Popraw nazwę; dostępne symbole wymienia docs/environment.md.",
  "Raise the limit: see `ulimit -n`.": "Zwiększ limit: zobacz `ulimit -n`.",
  'No shell is used: give each word by itself, as in ["npm", "run", "dev"].':
    'Powłoka nie jest używana: podaj każde słowo osobno, jak w ["npm", "run", "dev"].',
  "To see more, run `git {1}` there.": "Więcej pokaże `git {1}`, uruchomione w tym miejscu.",
  "WORKTREE_SWITCHER_LOG=debug logs each step.": "Z WORKTREE_SWITCHER_LOG=debug każdy krok trafia do logu.",
  "This happens to branches such as `a` and `a.md/b`.": "Zdarza się to gałęziom takim jak `a` i `a.md/b`.",
  "Shorten it: `git branch -m`.": "Skróć ją: `git branch -m`.",
  "Read it again, then cite revision {1}.": "Przeczytaj je ponownie i wskaż wersję {1}.",
  "Use its replacement, {1}.": "Użyj wpisu, który go zastąpił: {1}.",
  "If you still mean to, repeat this on revision {1}.": LEFT_OUT,
  "Its latest is {1}.": "Najnowsza wersja to {1}.",
  "Make one: `wts account invite EMAIL --owner`.": [
    "Zaproś właściciela w Ustawieniach.",
    "Invite an owner in Settings.",
  ],
  "Give a path: {1}.": "Podaj ścieżkę: {1}.",
  "Name a project ({1}), or give a repository's path.": "Podaj projekt ({1}) albo ścieżkę repozytorium.",
  "Try again in {1} min, or ask the owner for a new link.":
    "Spróbuj ponownie za {1} min albo poproś właściciela o nowy link.",
  "Add [accounts.oidc] to your config.toml.": "Dodaj [accounts.oidc] do swojego config.toml.",
  "The owner can check `issuer` in [accounts.oidc].": "Właściciel może sprawdzić `issuer` w [accounts.oidc].",
  "Make that folder writable, and try again.": "Zezwól na zapis w tym folderze i spróbuj ponownie.",
};
