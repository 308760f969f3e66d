import type { Phrases } from "./phrase.ts";

export const initPhrases: Phrases = {
  "{1} is there already, and was left as it is.": "{1} już istnieje i pozostaje bez zmian.",
  "The repository has changed since you saw its config.":
    "Repozytorium zmieniło się od chwili wyświetlenia jego konfiguracji.",
  "{1} cannot be read: expected services, each with its settings":
    "Nie można odczytać {1}: oczekiwano usług, każdej z jej ustawieniami",
  "{1} is not on your PATH. Install it first.": "W Twoim PATH nie ma {1}. Najpierw to zainstaluj.",
  "The main checkout's database is named in {1}, so a worktree's migration would change it. Read {2} there instead, then give [databases.app] a `migrate`.":
    "Bazę danych głównego drzewa wskazano w {1}, więc migracja w innym drzewie by ją zmieniła. Odczytuj tam {2}, a potem dodaj `migrate` do [databases.app].",
  "The main checkout's database is named in {1}, so a worktree's migration would change it. Read {2} there instead, then give [databases.app{3}] a `migrate`.":
    "Bazę danych głównego drzewa wskazano w {1}, więc migracja w innym drzewie by ją zmieniła. Odczytuj tam {2}, a potem dodaj `migrate` do [databases.app{3}].",
  "After the main checkout's first install, run `{1}` there. A worktree's migration does it for that worktree.":
    "Po pierwszej instalacji w głównym drzewie uruchom tam `{1}`. W pozostałych drzewach robi to migracja.",
  "{1}, migrated by {2}. Off, since the server is not on this machine.":
    "{1}, migracje: {2}. Wyłączona, bo serwer nie jest na tym komputerze.",
  "{1}. Off, since the server is not on this machine.": "{1}. Wyłączona, bo serwer nie jest na tym komputerze.",
  "{1}, migrated by {2}. Each worktree gets a copy of the main checkout's.":
    "{1}, migracje: {2}. Każde drzewo dostaje kopię z głównego.",
  "{1}. Each worktree gets a copy of the main checkout's.": "{1}. Każde drzewo dostaje kopię z głównego.",
  "{1} is not there yet, so worktrees start with an empty one. For the main checkout's, run `{2}`.":
    "{1} jeszcze nie istnieje, więc drzewa zaczynają z pustą bazą. Dla głównego drzewa uruchom `{2}`.",
  "{1} is not there yet, so worktrees start with an empty one.":
    "{1} jeszcze nie istnieje, więc drzewa zaczynają z pustą bazą.",
  "The database in {1} is on {2}, so worktrees share it. To copy it, turn [databases.app] on and add that host to `allowed_hosts` in your own config.toml.":
    "Baza danych z {1} jest na {2}, więc drzewa ją współdzielą. Aby ją kopiować, włącz [databases.app] i dodaj ten host do `allowed_hosts` we własnym config.toml.",
  "The database in {1} is on {2}, so worktrees share it. To copy it, turn [databases.app{3}] on and add that host to `allowed_hosts` in your own config.toml.":
    "Baza danych z {1} jest na {2}, więc drzewa ją współdzielą. Aby ją kopiować, włącz [databases.app{3}] i dodaj ten host do `allowed_hosts` we własnym config.toml.",
  "{1} has migrations ({2}), but no database was found. Once a .env names one, add [databases.app].":
    "{1} ma migracje ({2}), ale nie znaleziono bazy danych. Gdy wskaże ją plik .env, dodaj [databases.app].",
  "This repository has migrations ({1}), but no database was found. Once a .env names one, add [databases.app].":
    "To repozytorium ma migracje ({1}), ale nie znaleziono bazy danych. Gdy wskaże ją plik .env, dodaj [databases.app].",
  "Worktrees get only files that Git tracks or ignores. Add {1} to .gitignore.":
    "Drzewa dostają tylko pliki, które Git śledzi lub ignoruje. Dodaj <1> do .gitignore.",
  "copied into each new worktree": "kopiowany do każdego nowego drzewa",
  "The python3 on your PATH has the framework of {1}, so all worktrees will use it and get no virtual environment.":
    "python3 z Twojego PATH ma framework dla {1}, więc użyją go wszystkie drzewa i nie dostaną środowiska wirtualnego.",
  "The python3 on your PATH has the framework of this repository, so all worktrees will use it and get no virtual environment.":
    "python3 z Twojego PATH ma framework tego repozytorium, więc użyją go wszystkie drzewa i nie dostaną środowiska wirtualnego.",
  "Nothing installs {1}, since it has no {2}. Run `{3}`, commit that file, and write this config again.":
    "Nic nie instaluje {1}, bo brakuje {2}. Uruchom `{3}`, zatwierdź ten plik i zapisz konfigurację ponownie.",
  "Nothing says how to make {1} again. Add a requirements.txt, or new worktrees will use python3.":
    "Nic nie mówi, jak odtworzyć {1}. Dodaj requirements.txt, inaczej nowe drzewa użyją python3.",
  "The Procfile's web process": "Proces web z pliku Procfile",
  "{1}, by the {2} script": "{1}, ze skryptu {2}",
  "A worker, by the dev script": "Proces roboczy, ze skryptu dev",
  "A worker, by the {1} script": "Proces roboczy, ze skryptu {1}",
  "The dev script, which gets its port in PORT": "Skrypt dev, który dostaje port w PORT",
  "The {1} script, which gets its port in PORT": "Skrypt {1}, który dostaje port w PORT",
  "The compose service {1}": "Usługa compose {1}",
  "One database server holds every worktree's copy. Start it in the main checkout: `docker compose {1}up -d {2}`.":
    "Kopie wszystkich drzew trzyma jeden serwer bazy danych. Uruchom go w głównym drzewie: `docker compose {1}up -d {2}`.",
  "Left out of {1}: {2}. No variable could be pointed at a worktree's own; if the app has one, add it to [env] and the service to [compose].":
    "Pominięto z {1}: <2>. Żadnej zmiennej nie dało się skierować na usługę drzewa; jeśli aplikacja ją ma, dodaj ją do [env], a usługę do [compose].",
  "Off, since docker is not on the PATH. Each worktree could run these services.":
    "Wyłączone, bo w PATH nie ma docker. Każde drzewo mogłoby uruchamiać te usługi.",
  "Each worktree runs a compose project of its own, on its own ports.":
    "Każde drzewo uruchamia własny projekt compose, na własnych portach.",
  "All worktrees share one Redis. For one each, install redis-server, add it under [processes] and set its URL in [env].":
    "Wszystkie drzewa dzielą jeden Redis. Aby każde miało własny, zainstaluj redis-server, dodaj go w [processes] i ustaw jego URL w [env].",
  "A Redis for each worktree": "Redis dla każdego drzewa",
  "All worktrees share Celery's broker, so one's worker may take another's jobs. Give each its own in [processes], and set CELERY_BROKER_URL in [env].":
    "Wszystkie drzewa dzielą brokera Celery, więc proces jednego może przejąć zadania innego. Daj każdemu własnego w [processes] i ustaw CELERY_BROKER_URL w [env].",
  "Copy {1} to {2} and fill it in.": "Skopiuj {1} do {2} i uzupełnij.",
  "No dev server was found. If there is one, give its command in {1}.":
    "Nie znaleziono serwera deweloperskiego. Jeśli istnieje, podaj jego polecenie w {1}.",
  "The Procfile's {1} process": "Proces {1} z pliku Procfile",
  "A Celery worker": "Proces roboczy Celery",
  "A Sidekiq worker": "Proces roboczy Sidekiq",
  "Laravel's queue worker": "Proces kolejki Laravela",
  "Vite, which serves the assets": "Vite, który serwuje zasoby",
  "Add {1} to .gitignore, or what is installed there will count as a worktree's work.":
    "Dodaj {1} do .gitignore, inaczej to, co się tam instaluje, będzie liczone jako praca w drzewie.",
  "Add {1} to {2}, or new worktrees will lack it.": "Dodaj <1> do {2}, inaczej zabraknie tego w nowych drzewach.",
};
