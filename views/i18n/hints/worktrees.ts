import { type Hints, LEFT_OUT } from "./hint.ts";

export const worktreeHints: Hints = {
  "The worktrees are: {1}.": "Dostępne drzewa: {1}.",
  "The worktrees are: none.": LEFT_OUT,
  "Make one with `git switch -c NAME`.": "Utwórz ją: `git switch -c NAZWA`.",
  "They may be another user's, such as a container's.": "Mogą należeć do innego użytkownika, na przykład kontenera.",
  "Run `sudo rm -rf {1}`.": "Uruchom `sudo rm -rf {1}`.",
  "Try a name like {1}.": "Spróbuj nazwy takiej jak {1}.",
  "Give its number, as in pr:123.": "Podaj jego numer, na przykład pr:123.",
  "Give --dir a name, or a path such as ../tasks/login.": [
    "Podaj nazwę folderu albo ścieżkę, na przykład ../tasks/login.",
    "Give the folder a name, or a path such as ../tasks/login.",
  ],
  "Give --dir one name, without slashes.": [
    "Podaj samą nazwę folderu, bez ukośników.",
    "Give the folder one name, without slashes.",
  ],
  "Give one folder name, without slashes.": "Podaj samą nazwę folderu, bez ukośników.",
  "`git worktree move` can then take it anywhere.": "Potem `git worktree move` przeniesie go w dowolne miejsce.",
  "`[worktrees] dir` chooses where it goes.": "O jego położeniu decyduje `[worktrees] dir`.",
  "Leave out --base.": ["Wyczyść pole bazy.", "Clear the base."],
  "Wait if it still runs.": "Poczekaj, jeśli jeszcze działa.",
  "Otherwise move that folder away, run `git worktree unlock {1}`, and start again.":
    "W przeciwnym razie przenieś ten folder, uruchom `git worktree unlock {1}` i zacznij od nowa.",
  "Check the name with `git ls-remote --heads {1}`.": "Sprawdź nazwę przez `git ls-remote --heads {1}`.",
  "A new branch needs one that does not start with {1}/.": "Nazwa nowej gałęzi nie może zaczynać się od {1}/.",
  "Removed in the last {1} days: {2}.": "Usunięte w ostatnich {1} dniach: <2>.",
  "Removed in the last {1} days: none.": [
    "W ostatnich {1} dniach niczego nie usunięto.",
    "Nothing was removed in the last {1} days.",
  ],
  "If that is no longer needed, run `git worktree unlock {1}`.":
    "Jeśli to już zbędne, uruchom `git worktree unlock {1}`.",
  "Finish it there, or run `git {1}`.": "Dokończ to w terminalu tego drzewa albo uruchom tam `git {1}`.",
  "Resolve them, then `git add` the files.": "Rozwiąż je, a potem dodaj pliki przez `git add`.",
  "Commit and push it in the submodule first.": "Najpierw zrób commit w submodule i go wypchnij.",
  "Commit it, or ask the user to remove it: {1}.": ["Najpierw zrób commit.", "Commit it first."],
  "Push them, or ask the user to remove it: {1}.": ["Najpierw je wypchnij.", "Push them first."],
  "Check any merge driver that the repository sets, and that Git is 2.38 or newer.":
    "Sprawdź sterowniki scalania ustawione w repozytorium i to, czy Git ma wersję 2.38 lub nowszą.",
  "The worktree is kept: `wts wt setup {1}` then finishes it.": [
    "Drzewo pozostało. Potem uruchom jego przygotowanie ponownie.",
    "The worktree is kept. Then run its set-up again.",
  ],
  "This worktree's {1} still names the main checkout's database.":
    "Plik {1} tego drzewa nadal wskazuje bazę głównego drzewa.",
};
