import type { Hints } from "./hint.ts";

export const databaseHints: Hints = {
  "The databases are: {1}.": "Dostępne bazy: {1}.",
  "Add [databases.NAME] to {1}; see docs/databases.md.": "Dodaj [databases.NAZWA] do {1}; zobacz docs/databases.md.",
  "Write {db.{1}} there, or leave it out.": "Wpisz tam {db.{1}} albo usuń to ustawienie.",
  "Give the database a `variable`, or use {db.{1}} in that command or under [env].":
    "Nadaj bazie `variable` albo użyj {db.{1}} w tym poleceniu lub w [env].",
  "Check {1} out in a worktree.": "Utwórz drzewo z gałęzią {1}.",
  "Check the default branch out in a worktree.": "Utwórz drzewo z główną gałęzią.",
  "Set it there, or give `url` or `file` under [databases.{1}] in {2}.":
    "Ustaw ją tam albo podaj `url` lub `file` w [databases.{1}] w {2}.",
  "Use a URL such as postgres://USER:PASSWORD@localhost/NAME or file:./dev.db; docs/databases.md lists the forms.":
    "Użyj adresu takiego jak postgres://UŻYTKOWNIK:HASŁO@localhost/NAZWA albo file:./dev.db; wszystkie postacie wymienia docs/databases.md.",
  "If copies may be made there, the user puts `allowed_hosts = [{1}]` under [databases] in {2}.": [
    "Jeśli wolno tam robić kopie, wpisz `allowed_hosts = [{1}]` w [databases] w {2}.",
    "If copies may be made there, put `allowed_hosts = [{1}]` under [databases] in {2}.",
  ],
  "The server's log says why.": "Przyczynę podaje log serwera.",
  "With pg_dump and psql {1} on the PATH, those are used instead.":
    "Jeśli w PATH są pg_dump i psql {1}, zostaną użyte zamiast nich.",
  "Install them (Debian: postgresql-client-{1}; Homebrew: libpq), or stop what is connected to it and try again.":
    "Zainstaluj je (Debian: postgresql-client-{1}; Homebrew: libpq) albo odłącz programy od bazy i spróbuj ponownie.",
  'As an administrator, run: ALTER ROLE "{1}" CREATEDB; it must also be able to read all of {2}.': [
    'Jako administrator wykonaj `ALTER ROLE "{1}" CREATEDB;`. Ta rola musi też móc czytać całą bazę {2}.',
    'As an administrator, run `ALTER ROLE "{1}" CREATEDB;`. It must also be able to read all of {2}.',
  ],
  "As an administrator, run: {1}; with the host that this user has.":
    "Jako administrator wykonaj: {1}; z hostem tego użytkownika.",
  "Start it, or correct the source's URL.": "Uruchom go albo popraw adres bazy źródłowej.",
  "A container must publish its port, so start it with your own `docker compose up`: a service under [compose] gets another.":
    "Kontener musi publikować swój port, więc uruchom go własnym `docker compose up`: usługa z [compose] dostaje inny port.",
  "In the main checkout, move that setting to an ignored .env.local.":
    "W głównym drzewie przenieś to ustawienie do ignorowanego pliku .env.local.",
  "Or add {1} to .gitignore, run `git rm --cached {2}` and commit.":
    "Albo dodaj {1} do .gitignore, uruchom `git rm --cached {2}` i zrób commit.",
  "An older branch must merge that commit.": "Starsza gałąź musi scalić ten commit.",
  "Add {1} to .gitignore.": "Dodaj {1} do .gitignore.",
  "Run it again.": "Uruchom go ponownie.",
  "`wts db list` shows the resets of the last {1} days.": [
    "Karta baz danych pokazuje resety z ostatnich {1} dni.",
    "The worktree's databases list the resets of the last {1} days.",
  ],
  "Check that `sqlite3` can open it.": "Sprawdź, czy `sqlite3` potrafi ją otworzyć.",
  "Its migration failed.": "Jej migracja się nie powiodła.",
  "`wts wt setup` tries again.": ["Przygotowanie drzewa spróbuje ponownie.", "The worktree's set-up tries again."],
  "`wts wt setup` gives it its own.": ["Przygotowanie drzewa da mu własną.", "The worktree's set-up gives it its own."],
  "{1} in this worktree's {2} does not name its own database.":
    "{1} w pliku {2} tego drzewa nie wskazuje jego własnej bazy.",
  "Run tools through `wts exec`.": "Narzędzia uruchamiaj przez `wts exec`.",
};
