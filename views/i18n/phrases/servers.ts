import type { Phrases } from "./phrase.ts";

export const serverPhrases: Phrases = {
  "The caller is not in a Git repository.": "Wywołujący nie jest w repozytorium Git.",
  "{1} cannot start: the limit of {2} running servers is taken by {3}.":
    "Nie można uruchomić <1>: limit działających serwerów ({2}) zajmują: <3>.",
  "{1} cannot start: the limit of {2} running processes is taken by {3}.":
    "Nie można uruchomić <1>: limit działających procesów ({2}) zajmują: <3>.",
  "What {1} needs leads back to it.": "Zależności {1} prowadzą z powrotem do niego.",
  "{1} needs {2}, which is no project or process of this repository.":
    "{1} wymaga {2}, a w tym repozytorium nie ma takiego projektu ani procesu.",
  "{1} runs in one worktree at a time, and is running in {2}.":
    "{1} działa tylko w jednym drzewie naraz, a teraz działa w {2}.",
  "{1} runs in one worktree at a time, and is kept for {2}.":
    "{1} działa tylko w jednym drzewie naraz, a teraz jest zachowany dla {2}.",
  "{1} is gone, so {2} was stopped.": "Nie ma już {1}, więc zatrzymano <2>.",
  "{1} was deleted or replaced under {2}, which was stopped.":
    "Folder {1} usunięto lub podmieniono, więc zatrzymano <2>.",
  "There is no compose file {1}.": "Nie ma pliku compose {1}.",
  "Neither docker nor docker-compose is on the PATH.": "W PATH nie ma ani docker, ani docker-compose.",
  "`compose {1}` {2}.": "`compose {1}`: <2>.",
  "The compose file has no service {1}.": "Plik compose nie ma usługi {1}.",
  "The compose service {1} uses the host's network, so it cannot have ports of its own in each worktree.":
    "Usługa compose {1} używa sieci hosta, więc nie może mieć własnych portów w każdym drzewie.",
  "The compose service {1} publishes no TCP port.": "Usługa compose {1} nie publikuje portu TCP.",
  "The compose project {1} is new, so its volumes begin empty. Those of your own `docker compose up` are untouched.":
    "Projekt compose {1} jest nowy, więc jego wolumeny zaczynają jako puste. Te z Twojego `docker compose up` pozostają nietknięte.",
  "Making the container of {1}": "Tworzenie kontenera dla <1>",
  "Stopping {1}, to stay within the limit": "Zatrzymywanie <1>, aby zmieścić się w limicie",
  "Going back to {1}": "Powrót do <1>",
  "A test run is using {1}, which this switch would interrupt.":
    "Przebieg testów używa <1>, a to przełączenie by go przerwało.",
  "{1} is active and needs a server that this switch would stop.":
    "<1> jest aktywny i potrzebuje serwera, który to przełączenie by zatrzymało.",
  "{1} Your claim is still held, until {2}.": "<1> Twoja rezerwacja nadal obowiązuje, do {2}.",
  "{1} was stopped meanwhile.": "W międzyczasie zatrzymano <1>.",
  "{1} is not a package with a dev server.": "{1} nie jest pakietem z serwerem deweloperskim.",
  "This workspace has several packages with a dev server: {1}.":
    "Jest tu kilka pakietów z serwerem deweloperskim: <1>.",
  "One port was given for several projects.": "Podano jeden port dla kilku projektów.",
  "{1} has no `dev` script in package.json, no app of a known framework and no Procfile.":
    "W {1} nie ma skryptu `dev` w package.json, aplikacji znanego frameworka ani pliku Procfile.",
  "{1} is a folder.": "{1} jest folderem.",
  "{1} is not {2}.": "{1} to nie <2>.",
  "{1} is not the key of {2}.": "{1} nie jest kluczem do {2}.",
  "A certificate and its key go together.": "Certyfikat i jego klucz podaje się razem.",
  "HTTPS can change only while {1} is stopped.": "HTTPS można zmienić tylko wtedy, gdy projekt {1} jest zatrzymany.",
  "{1} Python dependencies are missing.": "<1> Brakuje zależności Pythona.",
  "{1} It wants port {2}, which is in use by {3}.": "<1> Potrzebuje portu {2}, którego używa <3>.",
  "{1} Another server already runs in that folder: {2}.": "<1> W tym folderze działa już inny serwer: {2}.",
  "The worktree {1} is gone.": "Drzewa {1} już nie ma.",
  "The {1} that applies in {2} has no [projects.{3}].":
    "Plik {1}, który obowiązuje w {2}, nie ma sekcji [projects.{3}].",
  "This worktree has no folder {1} for project {2}: {3}.": "W tym drzewie nie ma folderu {1} dla projektu {2}: {3}.",
  "{1} insists on port {2}: running it there, without the gateway":
    "<1> wymaga portu {2}: uruchamianie na nim, bez bramy",
  "{1} insists on port {2}: stopping the server that has it":
    "<1> wymaga portu {2}: zatrzymywanie serwera, który go zajmuje",
  "Starting {1}: {2}": "Uruchamianie <1>: {2}",
  "{1} was stopped while it was starting.": "<1> zatrzymano w trakcie startu.",
  "Profile {1} is selected by {2}.": "Profil {1} jest wybrany w: <2>.",
  "There is no server profile {1}.": "Nie ma profilu serwera {1}.",
  "There are already {1} profiles.": "Liczba profili wynosi już {1}.",
  Measuring: "Mierzenie",
  "{1} is not a Next.js app.": "{1} nie jest aplikacją Next.js.",
  "{1} is a symlink, lies behind one, or is no folder.":
    "{1} jest dowiązaniem, leży za dowiązaniem albo nie jest folderem.",
  "Git tracks files in {1}.": "Git śledzi pliki w {1}.",
  "A server runs there: {1}.": "Działa tam serwer: <1>.",
  "{1} is running.": "<1> działa.",
  "{1} is working there.": "Pracuje tam <1>.",
  "This worktree's config has no process {1}.": "Konfiguracja tego drzewa nie ma procesu {1}.",
  "This worktree has no folder {1} for process {2}: {3}.": "W tym drzewie nie ma folderu {1} dla procesu {2}: {3}.",
  "{1} in {2}": "{1} w {2}",
  "its container is {1}": "jego kontener ma stan {1}",
  "its container is missing": "brakuje jego kontenera",
  "its health check says {1}": "jego kontrola stanu zwraca {1}",
  "nothing listens on its port, {1}": "nic nie nasłuchuje na jego porcie, {1}",
  "a PEM certificate": "certyfikat PEM",
  "an unencrypted PEM private key": "nieszyfrowany klucz prywatny PEM",
  "it has opened no port": "nie otworzył żadnego portu",
  "port {1} is held by a process that it did not start": "port {1} zajmuje proces, którego on nie uruchomił",
  "port {1} gives no HTTP answer": "port {1} nie odpowiada przez HTTP",
  "port {1} is not on loopback": "port {1} nie jest na interfejsie loopback",
  "{1} on port {2} answers {3}": "{1} na porcie {2} odpowiada kodem {3}",
  "it answers on several ports ({1})": "odpowiada na kilku portach ({1})",
  "Port {1} could not be opened.": "Nie udało się otworzyć portu {1}.",
  "its `ready` check has not ended": "jego sprawdzenie `ready` się nie skończyło",
  'it has not printed "{1}"': "nie wypisał „{1}”",
  "{1} exited with code {2} before it was ready.": "<1> zakończył się z kodem {2}, zanim był gotowy.",
  "{1} was ended by {2} before it was ready.": "<1> został zakończony sygnałem {2}, zanim był gotowy.",
  "{1} was not ready after {2} s: {3}.": "<1> nie był gotowy po {2} s: <3>.",
  "{1} exited with code {2}.": "<1> zakończył się z kodem {2}.",
  "{1} was ended by {2}.": "<1> został zakończony sygnałem {2}.",
  "The server of {1}": "Serwer <1>",
  "The process {1}": "Proces <1>",
  "{1} (in use)": "<1> (w użyciu)",
  "{1} of other repositories": "<1> z innych repozytoriów",
  "Starting {1} in {2}: {3}": "Uruchamianie {1} w {2}: {3}",
  "Stopping {1} in {2}": "Zatrzymywanie {1} w {2}",
};
