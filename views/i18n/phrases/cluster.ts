import type { Phrases } from "./phrase.ts";

export const clusterPhrases: Phrases = {
  "Git could not pack this work: {1}": "Git nie zdołał spakować tej pracy: {1}",
  "What origin lacks of this work is over {1}, so it is not sent.":
    "Część tej pracy, której brak w origin, przekracza {1}, więc nie zostanie wysłana.",
  "No cluster is set up on this machine.": "Na tym komputerze nie skonfigurowano klastra.",
  "No worker of pool {1} that would take it is online.": "W puli {1} nie działa żaden komputer, który by to przyjął.",
  "No worker of pool {1} took it within a day.": "Żaden komputer z puli {1} nie przyjął tego w ciągu doby.",
  "Worker {1} was revoked during this run, so its result is not known.":
    "Komputerowi {1} odebrano dostęp w trakcie przebiegu, więc wynik nie jest znany.",
  "Worker {1} is there, but no longer knows of this run, so its result is not known.":
    "Komputer {1} odpowiada, ale nie zna już tego przebiegu, więc wynik nie jest znany.",
  "Worker {1} was stopped during this run.": "Komputer {1} zatrzymano w trakcie przebiegu.",
  "Worker {1} ended abruptly during this run.": "Komputer {1} nagle przerwał pracę w trakcie przebiegu.",
  "{1} Worker {2} has not confirmed that its earlier attempt has ended.":
    "<1> Komputer {2} nie potwierdził końca swojej wcześniejszej próby.",
  "A worker is already named {1}.": "Jest już komputer o nazwie {1}.",
  "There is no worker {1}.": "Nie ma komputera {1}.",
  "No worker is in pool {1}.": "W puli {1} nie ma żadnego komputera.",
  "Workers are invited to the present server, and would be left without one.":
    "Do obecnego serwera zaproszono komputery, które zostałyby bez niego.",
  "nats-server is not on the PATH.": "W PATH nie ma nats-server.",
  "{1} is not an address.": "{1} nie jest adresem.",
  "That is not the address of a NATS server.": "To nie jest adres serwera NATS.",
  "{1} is not on this machine, and source code would cross the network unencrypted.":
    "{1} nie jest na tym komputerze, a kod źródłowy szedłby przez sieć bez szyfrowania.",
  "That is not a login.": "To nie są dane logowania.",
  "More than one login was given.": "Podano więcej niż jedne dane logowania.",
  "The server's JetStream cannot be used: {1}.": "Nie można użyć JetStream na serwerze: {1}.",
  "Worker {1} reported on other content than it was sent, or on no command.":
    "Komputer {1} zgłosił wynik dla innej treści, niż dostał, albo bez polecenia.",
  "That is not a whole token for a worker.": "To nie jest pełny token zdalnego komputera.",
  "The NATS server at {1} refuses this login.": "Serwer NATS pod adresem {1} odrzuca te dane logowania.",
  "The NATS server at {1} cannot be reached: {2}.": "Serwer NATS pod adresem {1} jest nieosiągalny: <2>.",
  "{1} could not be sent: {2}": "Nie udało się wysłać {1}: {2}",
  "What was sent for this run is gone.": "Danych wysłanych dla tego przebiegu już nie ma.",
  "It is over {1} bytes.": "Rozmiar przekracza {1} B.",
  "Worker {1} has wts {2} and its controller has {3}, so it takes no runs.":
    "Komputer {1} ma wts {2}, a jego kontroler {3}, więc nie przyjmuje przebiegów.",
  "Worker {1} does not serve the repository {2}.": "Komputer {1} nie obsługuje repozytorium {2}.",
  "Worker {1} does not run {2}, only {3}.": "Komputer {1} nie uruchamia {2}, a tylko <3>.",
  "Worker {1} takes only commits that are pushed, and this work is not.":
    "Komputer {1} przyjmuje tylko wypchnięte commity, a ta praca nie jest wypchnięta.",
  "Its result could not be read.": "Nie udało się odczytać wyniku.",
  "nats-server did not start: {1}": "nats-server nie wystartował: {1}",
  "nats-server did not start: it printed nothing": "nats-server nie wystartował i niczego nie wypisał",
  "Worker {1} was revoked.": "Komputerowi {1} odebrano dostęp.",
  "Could not clone {1}: {2}": "Nie udało się sklonować {1}: {2}",
  "No branch or tag of the worker's remote has {1}.":
    "Żadna gałąź ani tag w zdalnym repozytorium tego komputera nie zawiera {1}.",
  "On worker {1}: {2}": "Na komputerze {1}: <2>",
  "must be up to 40 letters, digits, - and _": "może mieć do 40 liter, cyfr oraz znaków - i _",
  "It was cancelled.": "Anulowano.",
  "the connection was closed": "połączenie zamknięto",
  "the connection was lost": "połączenie zerwano",
};
