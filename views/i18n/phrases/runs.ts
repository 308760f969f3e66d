import type { Phrases } from "./phrase.ts";

export const runPhrases: Phrases = {
  "Fetching {1} from {2}": "Pobieranie {1} z {2}",
  "There is no commit {1} here or at {2}.{3}": "Commita {1} nie ma ani tutaj, ani w {2}.<3>",
  "There is no commit {1} here, and there is no remote.{2}": "Commita {1} tu nie ma, a zdalnego repozytorium brak.<2>",
  "{1} cannot be combined: its {2} is not known for sure ({3}).":
    "Nie można połączyć {1}: treść {2} nie jest pewna (<3>).",
  "A worktree cannot be combined with itself.": "Drzewa nie można połączyć z nim samym.",
  "{1} conflicts with {2} in {3}.": "{1} ma konflikt z {2} w: <3>.",
  "This machine gives the run no overlay: {1}": "Ta maszyna nie daje przebiegowi nakładki: {1}",
  "The set-up command {1} timed out.": "Polecenie przygotowania {1} przekroczyło czas.",
  "It did not end within {1}.": "Nie skończył się w ciągu {1}.",
  "Preset {1} needs {2}, which is no project or process of this repository.":
    "Zestaw {1} wymaga {2}, a w tym repozytorium nie ma takiego projektu ani procesu.",
  "The ids of several runs start with {1}.": "Identyfikatory kilku przebiegów zaczynają się od {1}.",
  "There is no run {1}.": "Nie ma przebiegu {1}.",
  "The controller ended abruptly while this run was {1}.":
    "Kontroler nagle przerwał pracę, zanim ten przebieg się skończył.",
  "Nothing has run in {1}.": "W {1} niczego nie uruchomiono.",
  "Run {1} was submitted by {2}, and an agent cancels only its own runs.":
    "Przebieg {1} zleca <2>, a agent anuluje tylko własne przebiegi.",
  "Nothing is queued or running in {1}.": "W {1} nic nie czeka ani nie działa.",
  "Run {1} has no artifact {2}.": "Przebieg {1} nie ma artefaktu {2}.",
  "In {1}, {2}": "W {1}: <2>",
  "{1} is not a file of {2}.": "{1} nie jest plikiem w {2}.",
  "Cargo cannot run {1} by itself.": "Cargo nie potrafi uruchomić samego {1}.",
  "There is no preset {1} in {2}.": "Nie ma zestawu {1} w {2}.",
  "Preset {1} runs in {2}, and {3} has no such folder.": "Zestaw {1} działa w {2}, a w {3} nie ma takiego folderu.",
  "Test profile {1} is used by {2}.": "Profilu testów {1} używa: <2>.",
  "There is no test profile {1}.": "Nie ma profilu testów {1}.",
  "There are already {1} test profiles.": "Liczba profili testów wynosi już {1}.",
  "{1} runs are already in pools.": "Liczba przebiegów w pulach wynosi już {1}.",
  "{1} runs are already in the queue.": "Liczba przebiegów w kolejce wynosi już {1}.",
  "A run tests either one commit or combined worktrees.": "Przebieg sprawdza albo jeden commit, albo połączone drzewa.",
  "Running {1} on the merged content in pool {2} (wts test logs -f {3})":
    "Uruchamianie {1} na scalonej treści w puli {2} (przebieg {3})",
  "Running {1} on the merged content (wts test logs -f {2})": "Uruchamianie {1} na scalonej treści (przebieg {2})",
  "{1} has no checkout.": "{1} nie ma drzewa z plikami.",
  "A worker is sent no paths, so it runs whole presets only.":
    "Zdalny komputer nie dostaje ścieżek, więc uruchamia tylko całe zestawy.",
  "{1} runs with the test profile {2}, whose variables are not sent to a worker.":
    "{1} używa profilu testów {2}, którego zmiennych nie wysyła się na zdalny komputer.",
  "{1} is on no branch of origin and in no trusted worktree's history, so it is not sent to a worker.":
    "{1} nie ma na żadnej gałęzi origin ani w historii zaufanego drzewa, więc nie trafi na zdalny komputer.",
  "{1} adds {2}, which the main checkout ignores, so it is not sent to a worker.":
    "{1} dodaje <2>, co główne drzewo ignoruje, więc nie trafi na zdalny komputer.",
  "A worker is sent no commands, and {1} has no {2} that defines {3}.":
    "Zdalny komputer nie dostaje poleceń, a w {1} nie ma pliku {2} z definicją {3}.",
  " Fetching from {1} said: {2}": " Pobieranie z {1} zwróciło: {2}",
  "Installing dependencies": "Instalowanie zależności",
  "Checking out {1} in a temporary workspace": "Wypakowywanie {1} w tymczasowej przestrzeni roboczej",
  "Starting {1}": "Uruchamianie {1}",
  "Starting the server of {1}": "Uruchamianie serwera projektu {1}",
  "the source kept changing while the servers started": "kod zmieniał się w trakcie startu serwerów",
  "test run {1} ({2})": "przebieg testów {1} ({2})",
  "It was cancelled, because its worktree is being removed.": "Anulowano, bo drzewo jest usuwane.",
  "The call that submitted it was cancelled.": "Anulowano wywołanie, które go zleciło.",
  "It was cancelled by {1}.": "Anulowane przez: <1>.",
  "The controller was stopped.": "Kontroler zatrzymano.",
  "It was cancelled, because {1} has ended.": "Anulowano, bo <1> zakończył pracę.",
  "It was cancelled together with its merge.": "Anulowano razem ze scaleniem.",
  "Its worker fell silent, so the merge ran the preset on its own machine.":
    "Zdalny komputer zamilkł, więc scalanie uruchomiło zestaw na własnym.",
  "a clone gets other line endings or filtered text": "klon dostaje inne końce wierszy albo przefiltrowany tekst",
  "imported from outside this checkout": "importowany spoza tego drzewa",
  "loaded, but ignored by Git: commit it, list it in .worktreeinclude, or build it in the preset":
    "wczytany, ale ignorowany przez Gita: zatwierdź go, wpisz do .worktreeinclude albo buduj w zestawie",
  "imported from another checkout": "importowany z innego drzewa",
  "imported from above this checkout: install it here": "importowany z folderu nad tym drzewem: zainstaluj go tutaj",
  "a package outside this checkout": "pakiet spoza tego drzewa",
  "did not say where it looks for code": "nie podał, gdzie szuka kodu",
  "a Python environment elsewhere": "środowisko Pythona w innym miejscu",
  "Python imports from this other checkout": "Python importuje z tego innego drzewa",
  "Python imports {1} from here, not from this checkout's source":
    "Python importuje {1} stąd, a nie z kodu tego drzewa",
  "installed from a folder": "zainstalowany z folderu",
  "the command uses this other checkout's copy": "polecenie używa kopii z tego innego drzewa",
  "in another checkout": "w innym drzewie",
  "leads to another checkout's code": "prowadzi do kodu innego drzewa",
  "leads out of this checkout": "prowadzi poza to drzewo",
  "leads into another checkout": "prowadzi do innego drzewa",
  "a {1}, with the variables of whoever started it": "<1> ze zmiennymi osoby, która go uruchomiła",
  "its {1} runs older code, and is reserved by someone else": "jego <1> ma starszy kod i zarezerwował go ktoś inny",
  "written during the run": "zapisany w trakcie przebiegu",
  "not in the snapshot": "nie ma go w migawce",
  "a link that leaves this checkout": "dowiązanie poza to drzewo",
  "written in your home during a run; the log says what to do":
    "zapisano w twoim katalogu domowym podczas przebiegu; log mówi, co zrobić",
  "a link to over {1} files outside this checkout": "dowiązanie do ponad {1} plików poza tym drzewem",
  "the checkout around this one": "drzewo, w którym leży to drzewo",
  "The command passed, but this code is not verified: the run was partial, on {1}.":
    "Polecenie przeszło, ale kod nie jest zweryfikowany: przebieg był częściowy, na <1>.",
  "The command passed, but this code is not verified: the source changed during the run: {1}. That looks like build output: add {2} to .gitignore.":
    "Polecenie przeszło, ale kod nie jest zweryfikowany: zmienił się w trakcie przebiegu: <1>. To wygląda na wynik budowania: dodaj <2> do .gitignore.",
  "The command passed, but this code is not verified: the source changed during the run: {1}.":
    "Polecenie przeszło, ale kod nie jest zweryfikowany: zmienił się w trakcie przebiegu: <1>.",
  "The command passed, but this code is not verified: the source is uncertain: {1}. That looks like build output: add {2} to .gitignore.":
    "Polecenie przeszło, ale kod nie jest zweryfikowany: jego treść jest niepewna: <1>. To wygląda na wynik budowania: dodaj <2> do .gitignore.",
  "The command passed, but this code is not verified: the source is uncertain: {1}.":
    "Polecenie przeszło, ale kod nie jest zweryfikowany: jego treść jest niepewna: <1>.",
  "The command failed.": "Polecenie się nie powiodło.",
  "The command failed with exit code {1}.": "Polecenie zakończyło się błędem, z kodem {1}.",
  "The set-up command {1} was ended by {2}.": "Polecenie przygotowania {1} zakończył sygnał {2}.",
  "The set-up command {1} {2}.": "Polecenie przygotowania {1}: <2>.",
  "The set-up command {1} exited with code {2}.": "Polecenie przygotowania {1} zakończyło się z kodem {2}.",
  "The command passed, and this code is verified.": "Polecenie przeszło, a kod jest zweryfikowany.",
  "It is not reused, since it could also use {1}.":
    "Wyniku nie używa się ponownie, bo przebieg mógł też korzystać z: <1>.",
  "It counts only in this worktree, since an older version did not record what else it could use.":
    "Liczy się tylko w tym drzewie, bo starsza wersja nie zapisała, z czego jeszcze mógł korzystać.",
};
