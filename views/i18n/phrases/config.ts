import type { Phrases } from "./phrase.ts";

export const configPhrases: Phrases = {
  'expected an https:// address such as "https://login.example.com"':
    'oczekiwano adresu https://, na przykład "https://login.example.com"',
  "expected text without NUL": "oczekiwano tekstu bez znaku NUL",
  "expected at least 1s": "oczekiwano co najmniej 1s",
  'expected a list of hosts such as ["db.example.com"]': 'oczekiwano listy hostów, na przykład ["db.example.com"]',
  "expected a path that starts with / or ~/": "oczekiwano ścieżki zaczynającej się od / lub ~/",
  'expected an address such as "https://git.example.com"': 'oczekiwano adresu, na przykład "https://git.example.com"',
  "expected a host, such as git.example.com": "oczekiwano hosta, na przykład git.example.com",
  "expected up to 60 letters, digits, spaces, dots, dashes and underscores":
    "oczekiwano do 60 liter, cyfr, spacji, kropek, myślników i podkreśleń",
  'expected a list of the compose file\'s services, such as ["db", "redis"]':
    'oczekiwano listy usług z pliku compose, na przykład ["db", "redis"]',
  'expected a list of files inside the repository, such as ["compose.yaml"]':
    'oczekiwano listy plików w repozytorium, na przykład ["compose.yaml"]',
  "expected a file inside the repository, such as db.sqlite3":
    "oczekiwano pliku w repozytorium, na przykład db.sqlite3",
  "expected one of variable, url and file": "oczekiwano jednego z: variable, url, file",
  "expected url or file, not both": "oczekiwano url albo file, nie obu",
  "expected at most {1} databases": "oczekiwano najwyżej {1} baz danych",
  "expected each database to have a variable of its own": "każda baza danych musi mieć własną zmienną",
  "expected another name; the controller sets this one": "oczekiwano innej nazwy; tę ustawia kontroler",
  'expected a list of words such as ["npm", "run", "dev"]; no shell is used':
    'oczekiwano listy słów, na przykład ["npm", "run", "dev"]; powłoka nie jest używana',
  "expected a name of letters, digits, - _ . and :": "oczekiwano nazwy z liter, cyfr oraz znaków - _ . i :",
  "expected a variable name such as API_URL": "oczekiwano nazwy zmiennej, na przykład API_URL",
  "expected text in quotes": "oczekiwano tekstu w cudzysłowie",
  'expected a list of project or process names such as ["api"]':
    'oczekiwano listy nazw projektów lub procesów, na przykład ["api"]',
  "expected a folder inside the repository, such as apps/web":
    "oczekiwano folderu w repozytorium, na przykład apps/web",
  'expected a URL path such as "/api", with no slash at its end':
    'oczekiwano ścieżki URL, na przykład "/api", bez ukośnika na końcu',
  'expected a project\'s name such as "api", or { project = "api", strip = true }':
    'oczekiwano nazwy projektu, na przykład "api", albo { project = "api", strip = true }',
  'expected a table such as { "/api" = "api" }': 'oczekiwano tabeli, na przykład { "/api" = "api" }',
  "expected a pool's name: up to 40 letters, digits, - and _, other than local":
    "oczekiwano nazwy puli: do 40 liter, cyfr oraz znaków - i _, innej niż local",
  "expected satisfies_gate = true as well, or no batch could land":
    "potrzebne jest też satisfies_gate = true, inaczej żadna partia nie zostanie scalona",
  "expected a name such as e2e or apps/web/test": "oczekiwano nazwy, na przykład e2e lub apps/web/test",
  "expected a path inside the repository, such as playwright-report":
    "oczekiwano ścieżki w repozytorium, na przykład playwright-report",
  "expected a port from 1 to 65535, without quotes": "oczekiwano portu od 1 do 65535, bez cudzysłowu",
  'expected a URL path such as "/health"': 'oczekiwano ścieżki URL, na przykład "/health"',
  "expected a port of its own; {1} has {2}": "oczekiwano osobnego portu; {1} ma już {2}",
  "expected no command, env or direct beside it: the compose file says how the service runs":
    "obok nie może być command, env ani direct: o uruchomieniu usługi decyduje plik compose",
  "expected a [compose] section too, which may be empty": "potrzebna jest też sekcja [compose], choćby pusta",
  "expected {1} here or in compose.services, not in both":
    "oczekiwano {1} tutaj albo w compose.services, nie w obu miejscach",
  "expected a name of its own; another project, process or service is called {1}":
    "oczekiwano osobnej nazwy; inny projekt, proces lub usługa nazywa się {1}",
  'expected the name of a project or process ({1}), got "{2}"':
    'oczekiwano nazwy projektu lub procesu ({1}), a jest "{2}"',
  'expected the name of a project ({1}), got "{2}"': 'oczekiwano nazwy projektu ({1}), a jest "{2}"',
  "expected none: `direct = true` has no gateway": "nie może tu wystąpić: przy `direct = true` nie ma bramy",
  "expected no cycle, but this leads back to {1}": "nie może być cyklu, a to prowadzi z powrotem do {1}",
  'expected a list of commands such as [["pnpm", "install"]]':
    'oczekiwano listy poleceń, na przykład [["pnpm", "install"]]',
  'expected a list of words such as ["code", "--new-window"]':
    'oczekiwano listy słów, na przykład ["code", "--new-window"]',
  'expected a duration such as "90s", "20m" or "1h"': 'oczekiwano czasu, na przykład "90s", "20m" lub "1h"',
  "expected more than zero": "oczekiwano więcej niż zera",
  "expected at most 7d": "oczekiwano najwyżej 7d",
  'expected a path such as ".worktrees/{branch}", whose only placeholders are {branch} and {repo}':
    'oczekiwano ścieżki, na przykład ".worktrees/{branch}", w której można użyć tylko {branch} i {repo}',
};
