import type { Hints } from "./hint.ts";

export const runHints: Hints = {
  "The presets are: {1}.": "Dostępne zestawy: {1}.",
  "Add a `test` script to package.json, or [presets.NAME] to {1}.":
    "Dodaj skrypt `test` do package.json albo [presets.NAZWA] do {1}.",
  "Correct `dir` under {1} in {2}, or bring the branch up to date.": "Popraw `dir` w {1} w {2} albo zaktualizuj gałąź.",
  "docs/workspaces.md says what it needs.": "Jej wymagania opisuje docs/workspaces.md.",
  'To run without one, remove `overlay = "all"` from your config.toml.':
    'Aby uruchamiać bez niej, usuń `overlay = "all"` ze swojego config.toml.',
  "Read the run's log.": "Przeczytaj log przebiegu.",
  "`worktrees.setup` in {1} sets the commands.": "Polecenia ustawia `worktrees.setup` w {1}.",
  "Commit a lock file at the root, or give the install commands as `worktrees.setup` in {1}.":
    "Zatwierdź plik lock w głównym folderze albo podaj polecenia instalacji jako `worktrees.setup` w {1}.",
  "That temporary workspace is deleted.": "Ten tymczasowy katalog już usunięto.",
  "To look further, run the preset in a worktree with the same content.":
    "Aby to zbadać, uruchom zestaw w drzewie o tej samej treści.",
  "If it needs longer, set `timeout` under {1} in {2}.": "Jeśli potrzebuje więcej czasu, ustaw `timeout` w {1} w {2}.",
  "If it needs longer, add {1} to {2}, with {3}.": "Jeśli potrzebuje więcej czasu, dodaj {1} do {2}, z {3}.",
  "Leave out one of the two.": "Wybierz tylko jedno z dwojga.",
  "Add that to this branch's .gitignore and keep it out of its commits, or run the preset here with `--on local`.": [
    "Dodaj to do .gitignore tej gałęzi i usuń z jej commitów albo wykonaj przebieg tutaj.",
    "Add that to this branch's .gitignore and keep it out of its commits, or run it on this machine.",
  ],
  "Choose another --host or --port with `wts cluster init`, or read {1}.": [
    "Wybierz inny adres lub port w `wts cluster init` albo przeczytaj {1}.",
    "Choose another address or port with `wts cluster init`, or read {1}.",
  ],
  "It may have been pushed over, or to another remote.":
    "Mógł zostać nadpisany albo trafić do innego zdalnego repozytorium.",
  "Run `git fetch --prune`, and submit it again.": "Uruchom `git fetch --prune` i zleć przebieg ponownie.",
  "The server needs JetStream (`nats-server -js`), version 2.9 or newer, and a login that may make streams.":
    "Serwer wymaga JetStream (`nats-server -js`), wersji 2.9 lub nowszej i konta, które może tworzyć strumienie.",
  "Install it with `apt install nats-server`, which puts it in /usr/sbin, or `brew install nats-server`, and have it on the PATH.":
    "Zainstaluj go przez `apt install nats-server` (trafi do /usr/sbin) albo `brew install nats-server` i dodaj do PATH.",
  "Give one such as 192.168.1.20, with no port.": "Podaj adres taki jak 192.168.1.20, bez portu.",
  "The pools are: {1}.": "Dostępne pule: <1>.",
  "Its owner can allow that with `wts worker join {1}`.":
    "Jego właściciel może na to zezwolić przez `wts worker join {1}`.",
  "Commit and push it.": "Zrób commit i go wypchnij.",
  "Push it, ignore the large files, or raise `max_bundle_megabytes` under [cluster] in your config.toml.":
    "Wypchnij zmiany, zignoruj duże pliki albo zwiększ `max_bundle_megabytes` w [cluster] w swoim config.toml.",
};
