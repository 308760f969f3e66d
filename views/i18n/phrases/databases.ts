import type { Phrases } from "./phrase.ts";

export const databasePhrases: Phrases = {
  "{1} is reached by a link, so it is not this worktree's own database.":
    "Do {1} prowadzi dowiązanie, więc nie jest to własna baza danych tego drzewa.",
  "Git does not ignore {1}, so a copy of the database would count as the worktree's work.":
    "Git nie ignoruje {1}, więc kopia bazy danych liczyłaby się jako praca w drzewie.",
  "Another program has just created {1}.": "Inny program właśnie utworzył {1}.",
  "There is no database {1} on {2} to copy for {3}.": "Nie ma bazy danych {1} (<2>), którą można by skopiować dla {3}.",
  "Copying the database {1}": "Kopiowanie bazy danych {1}",
  "No earlier state {1}of the database {2} is kept for this worktree.":
    "Dla tego drzewa nie zachowano wcześniejszego stanu {1}bazy danych {2}.",
  "Another program is connected to {1}.": "Z {1} jest połączony inny program.",
  "{1} lacks a privilege on {2}: {3}.": "{1} nie ma uprawnienia (<2>): <3>.",
  "There is no answer from {1}: {2}.": "Brak odpowiedzi (<1>): {2}.",
  "The login to {1} was refused: {2}.": "Odmowa logowania (<1>): {2}.",
  "A request to {1} failed: {2}.": "Żądanie się nie powiodło (<1>): {2}.",
  "{1} could not be copied: {2}": "Nie udało się skopiować {1}: {2}",
  "The server's own pg_dump and psql could not copy {1}.": "Programy pg_dump i psql serwera nie zdołały skopiować {1}.",
  "PostgreSQL will not clone {1} while it is in use or is another role's, and copying it takes pg_dump and psql {2} or newer. The PATH has version {3}.":
    "PostgreSQL nie sklonuje bazy {1}, gdy jest używana lub należy do innej roli, a do skopiowania trzeba pg_dump i psql w wersji co najmniej {2}. W PATH jest wersja {3}.",
  "PostgreSQL will not clone {1} while it is in use or is another role's, and copying it takes pg_dump and psql {2} or newer. The PATH has none.":
    "PostgreSQL nie sklonuje bazy {1}, gdy jest używana lub należy do innej roli, a do skopiowania trzeba pg_dump i psql w wersji co najmniej {2}. W PATH ich nie ma.",
  "{1} is not there yet, so the copy starts empty": "{1} jeszcze nie istnieje, więc kopia zaczyna jako pusta",
  "{1} is a link out of the checkout, so a tool in another worktree would write to the main checkout's database.":
    "{1} jest dowiązaniem poza drzewo, więc narzędzie w innym drzewie pisałoby do bazy głównego drzewa.",
  "{1} has a Git filter of its own, so a tool in another worktree would write to the main checkout's database.":
    "{1} ma własny filtr Gita, więc narzędzie w innym drzewie pisałoby do bazy głównego drzewa.",
  "{1} does not spell out the database's name, so a tool in another worktree would write to the main checkout's database.":
    "{1} nie podaje nazwy bazy wprost, więc narzędzie w innym drzewie pisałoby do bazy głównego drzewa.",
  "{1} is a link out of the checkout, so it cannot be made to name the run's database.":
    "{1} jest dowiązaniem poza drzewo, więc nie może wskazać bazy danych przebiegu.",
  "The database {1} was configured while this run waited, so the run has no workspace.":
    "Bazę danych {1} skonfigurowano, gdy przebieg czekał, więc nie ma on przestrzeni roboczej.",
  "This commit is in no trusted worktree's history, so it gets no copy of a database.":
    "Tego commita nie ma w historii żadnego zaufanego drzewa, więc nie dostanie kopii bazy danych.",
  "Migrating the database {1}: {2}": "Migrowanie bazy danych {1}: {2}",
  "The migration `{1}` of the database {2} {3}.": "Migracja `{1}` bazy danych {2}: <3>.",
  "Name a database.": "Wskaż bazę danych.",
  "There is no database{1}.": "Nie ma takiej bazy danych{1}.",
  "The database {1} is being reset.": "Trwa resetowanie bazy danych {1}.",
  "The main checkout's {1} is the source, which is never written.":
    "{1} głównego drzewa jest źródłem, do którego nigdy się nie pisze.",
  "Nothing is copied on {1}, since that is not this machine.":
    "Nic nie jest kopiowane, bo <1> nie działa na tym komputerze.",
  "Databases are copied from the main checkout's, and this repository has none.":
    "Bazy danych kopiuje się z głównego drzewa, a to repozytorium go nie ma.",
  "{1} does not name one PostgreSQL, MySQL or SQLite database.":
    "<1> nie wskazuje jednej bazy PostgreSQL, MySQL ani SQLite.",
  "{1} is not set in {2}.": "Nie ustawiono {1} w {2}.",
  "{1} sets {2} to the main checkout's own database, which every worktree would then use.":
    "{1} ustawia {2} na bazę danych głównego drzewa, więc używałoby jej każde drzewo.",
  "{1}: nothing tells databases.{2}.migrate which database is the copy.":
    "{1}: nic nie mówi poleceniu databases.{2}.migrate, która baza jest kopią.",
  "the PostgreSQL server at {1}": "serwer PostgreSQL pod adresem {1}",
  "the MySQL server at {1}": "serwer MySQL pod adresem {1}",
  "it may not create databases": "nie może tworzyć baz danych",
  "it may not read the definition of {1}": "nie może odczytać definicji {1}",
  "{1} `wts wt setup` tries again.": "<1> Przygotowanie drzewa spróbuje ponownie.",
};
