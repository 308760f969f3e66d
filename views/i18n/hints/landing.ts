import { type Hints, LEFT_OUT } from "./hint.ts";

export const landingHints: Hints = {
  "First commit the uncommitted work in {1}: `git add -A && git commit`.":
    "Najpierw zatwierdź pracę w {1}: `git add -A && git commit`.",
  "Run `git {1}` in {2}, resolve the conflicts and commit.": [
    "W terminalu drzewa {2} uruchom `git {1}`, rozwiąż konflikty i zrób commit.",
    "In a terminal in {2}, run `git {1}`, resolve the conflicts and commit.",
  ],
  "Run `git rebase {1}` in {2}, resolve the conflicts, and finish with `git rebase --continue`.": [
    "W terminalu drzewa {2} uruchom `git rebase {1}`, rozwiąż konflikty i dokończ przez `git rebase --continue`.",
    "In a terminal in {2}, run `git rebase {1}`, resolve the conflicts, and finish with `git rebase --continue`.",
  ],
  "That leaves out its merge commits, so make again any change that only they have.":
    "Pominie to commity scalające, więc wprowadź ponownie zmiany, które są tylko w nich.",
  "A rebase would meet this conflict every time, and commits that may be pushed must not be rewritten.":
    "Zmiana bazy za każdym razem trafi na ten konflikt, a commitów, które mogły zostać wypchnięte, nie wolno przepisywać.",
  "Merge it with --squash, or with neither option.": [
    "Wybierz zwykłe scalenie albo jeden commit (squash).",
    "Choose a plain merge or a squash.",
  ],
  "To resolve them, run `{1}` in {2}.": [
    "Aby je rozwiązać, uruchom `{1}` w terminalu drzewa {2}.",
    "To resolve them, run `{1}` in a terminal in {2}.",
  ],
  "`{1}` queues it as before, and `{2}` without the rebase.": LEFT_OUT,
  "Then merge again.": "Potem scal ponownie.",
  "Then it can be queued again.": "Potem można dodać zadanie do kolejki ponownie.",
  "Then queue the tasks again.": "Potem dodaj zadania do kolejki ponownie.",
  "Resolve that first: see `wts wt conflicts`.": ["Najpierw rozwiąż ten konflikt.", "Resolve that conflict first."],
  "Run `git pull` on {1} first, or merge without --squash and --rebase.": [
    "Najpierw uruchom `git pull` na {1} albo wybierz zwykłe scalenie.",
    "Run `git pull` on {1} first, or choose a plain merge.",
  ],
  "Run `git pull` on {1} first.": "Najpierw uruchom `git pull` na {1}.",
  "Run `git pull` on {1}, resolve the conflicts and commit.":
    "Uruchom `git pull` na {1}, rozwiąż konflikty i zrób commit.",
  "Create it with `git branch {1}`, or name another with --into.": [
    "Utwórz ją przez `git branch {1}`.",
    "Create it with `git branch {1}`.",
  ],
  "If you mean to join them, use `git merge --allow-unrelated-histories`.":
    "Jeśli chcesz je połączyć, użyj `git merge --allow-unrelated-histories`.",
  "Check that `git commit` works there: it needs user.name and user.email, and the signing key if one is set.":
    "Sprawdź, czy działa tam `git commit`: wymaga user.name i user.email oraz klucza do podpisu, jeśli go ustawiono.",
  "It ran in a clean workspace, with the main checkout's .env values and what the set-up installs.":
    "Testy działały w czystym katalogu, z wartościami .env głównego drzewa i z tym, co instaluje przygotowanie.",
  "Merged by wts in the last {1} days: {2}.": "Scalone tutaj w ostatnich {1} dniach: <2>.",
  "Merged by wts in the last {1} days: none.": [
    "W ostatnich {1} dniach niczego tu nie scalono.",
    "Nothing was merged here in the last {1} days.",
  ],
  "To take it out anyway, run `git revert {1}`.": "Aby mimo to je wycofać, uruchom `git revert {1}`.",
  "In the branch that lands second, bring in the first, then {1}.":
    "Do gałęzi scalanej jako druga włącz pierwszą, a potem <1>.",
  "`{1}` brings in {2}.": ["Do tego zadania trzeba włączyć {2}.", "The branch to bring into this task is {2}."],
  "If they do work together, `{1}` merges the task.": [
    "Jeśli jednak działają razem, scal zadanie z pominięciem kolejki.",
    "If they do work together, merge the task without the queue.",
  ],
  "Queue both with `{1}`, or land it on its parent with --into {2}.": [
    "Dodaj do kolejki obie gałęzie, zaczynając od {2}.",
    "Queue both, {2} first.",
  ],
  "Queue both as they are now with `{1}`.": [
    "Dodaj do kolejki obie gałęzie w ich obecnym stanie.",
    "Queue both as they are now.",
  ],
  "To take them along, repeat the command with --into {1}.": [
    "Aby je dołączyć, scal zadanie w terminalu, podając {1} jako gałąź docelową.",
    "To take them along, merge the task in a terminal, and name {1} as its target.",
  ],
  "Queue both for {1} with `{2}`.": [
    "Odrzuć prośbę tego zadania, a potem dodaj je do kolejki gałęzi {1}, za tamtą gałęzią.",
    "Reject this task's request, then add it to the queue for {1}, behind its parent.",
  ],
  "Set one with `git push --set-upstream origin {1}`, or leave out --push.": [
    "Ustaw go przez `git push --set-upstream origin {1}` albo scal bez wypychania.",
    "Set one with `git push --set-upstream origin {1}`, or land without pushing.",
  ],
  "{1} has landed: bring it in with `{2}`, repair the task, then `{3}`.": [
    "Gałąź {1} jest już scalona: włącz do zadania gałąź docelową, napraw je i dodaj do kolejki ponownie.",
    "{1} has landed: bring the target into the task, repair it, and queue it again.",
  ],
  "Repair it, then `{1}`.": ["Napraw zadanie i dodaj je do kolejki ponownie.", "Repair it, and queue it again."],
  "Mend that, then `{1}`.": [
    "Usuń przyczynę i dodaj zadanie do kolejki ponownie.",
    "Mend that, and queue the task again.",
  ],
  "Repair {1}, then `{2}`.": [
    "Napraw {1} i dodaj zadanie do kolejki ponownie.",
    "Repair {1}, and queue the task again.",
  ],
  "`wts wt list` marks the worktrees that wait for approval.": [
    "Odśwież stronę, aby zobaczyć, co jeszcze czeka.",
    "Reload the page to see what still waits.",
  ],
  "Add one with `git remote add origin URL`.": "Dodaj je przez `git remote add origin URL`.",
  "Add that repository with `git remote add NAME URL`, or use `git push`.":
    "Dodaj to repozytorium przez `git remote add NAZWA URL` albo użyj `git push`.",
  "Push it first: `git push {1}`.": "Najpierw ją wypchnij: `git push {1}`.",
  "Take them in with `git pull --rebase {1}` in {2}, then push again.":
    "Pobierz je przez `git pull --rebase {1}` w {2}, a potem wypchnij ponownie.",
  "Take them in with `git pull --no-rebase {1}` in {2}, then push again.":
    "Pobierz je przez `git pull --no-rebase {1}` w {2}, a potem wypchnij ponownie.",
  "If nobody builds on them, replace them with `git push {1}` in {2}.":
    "Jeśli nikt na nich nie pracuje, zastąp je przez `git push {1}` w {2}.",
  "Run `git fetch {1}`, and take those commits in.": "Uruchom `git fetch {1}` i włącz te commity do swojej gałęzi.",
  "The remote's own rules refuse this push.": "Reguły zdalnego repozytorium nie pozwalają na to wypchnięcie.",
  "A protected branch takes work only through a pull request.":
    "Chroniona gałąź przyjmuje zmiany tylko przez pull request.",
  "Check that `{1}` works and asks nothing.": "Sprawdź, czy `{1}` działa i o nic nie pyta.",
  "A new host's key must be accepted there, a passphrase needs `ssh-add`, and a password a credential helper.":
    "Klucz nowego hosta trzeba tam zaakceptować, klucz z hasłem wymaga `ssh-add`, a hasło pomocnika poświadczeń Gita.",
  "See {1}": "Zobacz {1}",
  'Add {1} to {2}, with type = "github", "gitlab", "gitea" or "forgejo".':
    'Dodaj {1} do {2}, z type = "github", "gitlab", "gitea" albo "forgejo".',
  "See docs/pull-requests.md.": "Zobacz docs/pull-requests.md.",
  "Wait until {1}.": "Poczekaj do {1}.",
  "Check the remote's URL.": "Sprawdź adres zdalnego repozytorium.",
  "If the repository is private: {1}": ["Jeśli repozytorium jest prywatne: <1>", "If the repository is private: <1>"],
  "Run `{1} auth login --hostname {2}`.": "Uruchom `{1} auth login --hostname {2}`.",
  "Put a token that may write to repositories in {1}.": "Zapisz token z prawem zapisu do repozytoriów w {1}.",
  "Put a token that may write to repositories in a file, and name it as that host's token_file in config.toml.": [
    "Zapisz w pliku token z prawem zapisu do repozytoriów i wskaż ten plik jako `token_file` tego hosta w config.toml.",
    "Put a token that may write to repositories in a file, and name it as that host's `token_file` in config.toml.",
  ],
  "Install it to reach {1}.": "Zainstaluj go, aby łączyć się z {1}.",
  "point the new migration at one that still exists": "oprzyj nową migrację na takiej, która nadal istnieje",
  "rename its migration's file and class": "zmień nazwę pliku i klasy jej migracji",
  "give its migration a new timestamp": "nadaj jej migracji nowy znacznik czasu",
  "give its migration a new `revision`": "nadaj jej migracji nowe `revision`",
  "set its `down_revision` to the other's head, or run `alembic merge heads`":
    "ustaw jej `down_revision` na ostatnią migrację tamtej albo uruchom `alembic merge heads`",
  "run `python manage.py makemigrations --merge`": "uruchom `python manage.py makemigrations --merge`",
  "delete its migration and run `prisma migrate dev`": "usuń jej migrację i uruchom `prisma migrate dev`",
  "delete its migration with the snapshot, and run `drizzle-kit generate`":
    "usuń jej migrację razem z migawką i uruchom `drizzle-kit generate`",
};
