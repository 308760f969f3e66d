import type { Explanations } from "./explanation.ts";

export const databaseErrors: Explanations = {
  database_required: ["Nie ma takiej bazy", "Opisz ją w konfiguracji jako [databases.NAZWA]."],
  database_not_found: ["Nie ma takiej bazy", "Opisz ją w konfiguracji jako [databases.NAZWA]."],
  database_shared: [
    "Drzewo korzystałoby z głównej bazy",
    "Usuń dowiązanie do niej albo przestań śledzić w Gicie plik, który ją wskazuje, i dodaj go do .gitignore.",
  ],
  database_not_ignored: ["Git nie ignoruje pliku bazy", "Dodaj go do .gitignore."],
  database_exists: ["Inny program właśnie utworzył tę bazę", "Spróbuj ponownie."],
  database_source_missing: ["Nie ma bazy źródłowej", "Utwórz ją i wskaż w pliku .env głównego drzewa."],
  database_is_source: [
    "To jest baza źródłowa",
    "Zresetować można tylko kopię w innym drzewie.",
    "Only the copy in another worktree can be reset.",
  ],
  database_in_use: ["Baza jest w użyciu", "Zamknij program, który z niej korzysta, i spróbuj ponownie."],
  database_privilege_missing: ["Brak uprawnień w bazie", "Poproś jej administratora o nadanie uprawnienia."],
  database_unreachable: ["Serwer bazy nie odpowiada", "Uruchom go albo popraw adres bazy źródłowej."],
  database_login_refused: ["Baza odrzuciła logowanie", "Popraw użytkownika i hasło w pliku .env głównego drzewa."],
  database_failed: ["Baza zgłosiła błąd", "Usuń przyczynę i spróbuj ponownie."],
  database_tools_missing: [
    "Brakuje pg_dump lub psql",
    "Zainstaluj je albo odłącz programy od bazy i spróbuj ponownie.",
  ],
  database_host_not_allowed: [
    "Baza jest na innym komputerze",
    "Jeśli wolno tam robić kopie, dodaj go do `allowed_hosts` w config.toml.",
  ],
  database_url_invalid: ["Nieprawidłowy adres bazy", "Podaj adres PostgreSQL, MySQL albo SQLite."],
  migration_failed: [
    "Migracja się nie powiodła",
    "Popraw ją i spróbuj ponownie. Reset bazy zaczyna od nowej kopii.",
    "Mend the migration, and try again. A reset starts from a new copy.",
  ],
  reset_not_found: [
    "Nie ma takiego resetu do cofnięcia",
    "Ostatnie resety pokazuje karta baz danych.",
    "The worktree's databases list the recent resets.",
  ],
};
