import type { Phrases } from "./phrase.ts";

export const worktreePhrases: Phrases = {
  "No branch is checked out in {1}.": "W {1} nie jest wybrana żadna gałąź.",
  "{1} has no commits yet.": "{1} nie ma jeszcze commitów.",
  "The branch {1} is gone.": "Gałęzi {1} już nie ma.",
  "Stopping {1}": "Zatrzymywanie <1>",
  "Restoring {1}": "Przywracanie {1}",
  "That {1} request was answered or replaced, or its worktree is gone.":
    "Na tę prośbę już odpowiedziano, zastąpiono ją albo jej drzewa już nie ma.",
  "{1} and {2} have diverged, so this would repeat commits that are already published.":
    "{1} i {2} się rozeszły, więc powtórzyłoby to opublikowane już commity.",
  "Fetching {1}/{2}": "Pobieranie {1}/{2}",
  "{1} is stacked on {2}, which is merged on the remote, so work that goes into it would get no further.":
    "{1} opiera się na gałęzi {2}, którą scalono zdalnie, więc wprowadzona do niej praca nie poszłaby dalej.",
  "Syncing {1}": "Synchronizowanie {1}",
  "{1} migrations collide: {2}.": "Migracje {1} kolidują: <2>.",
  "{1} is the main checkout, which is never removed.": "{1} to główne drzewo, którego nigdy się nie usuwa.",
  "{1} is locked with `git worktree lock`.": "Drzewo {1} zablokowano przez `git worktree lock`.",
  "{1} holds another worktree, {2}.": "W {1} leży inne drzewo, {2}.",
  "{1} is in use by {2}.": "Z {1} korzysta: <2>.",
  "A `git {1}` is in progress in {2}.": "W {2} trwa `git {1}`.",
  "{1} has unresolved conflicts in {2}.": "W {1} są nierozwiązane konflikty: <2>.",
  "{1} has uncommitted work: {2}.": "W {1} jest niezatwierdzona praca: <2>.",
  "{1} has commits in submodules that no remote has: {2}.":
    "{1} ma w submodułach commity, których nie ma żadne zdalne repozytorium: <2>.",
  "{1} has local changes in {2}, which this would overwrite. Nothing was changed.":
    "<1> ma lokalne zmiany, które zostałyby nadpisane: <2>. Niczego nie zmieniono.",
  "{1} is checked out in both {2} and {3}.": "Gałąź {1} jest wybrana zarówno w {2}, jak i w {3}.",
  "{1} is checked out in the main checkout, which cannot be found.":
    "Gałąź {1} jest wybrana w głównym drzewie, którego nie można znaleźć.",
  "{1} is checked out in {2}, which cannot be found.":
    "Gałąź {1} jest wybrana w drzewie {2}, którego nie można znaleźć.",
  "{1} moved while the merge was being prepared.": "Gałąź {1} zmieniła się w trakcie przygotowań do scalenia.",
  "{1} changes the checks that {2} requires, so nothing was merged. {3}":
    "{1} zmienia sprawdzenia, których wymaga {2}, więc niczego nie scalono. <3>",
  "{1} conflicts with {2} in {3}. Nothing was changed.": "{1} ma konflikt z {2} w: <3>. Niczego nie zmieniono.",
  "Git could not make a commit in {1}: {2}": "Git nie zdołał utworzyć commita w {1}: {2}",
  "{1} has merge commits with changes of their own, which a rebase would drop.":
    "{1} ma commity scalające z własnymi zmianami, które rebase by pominął.",
  "Git did not commit in {1}, so nothing was merged.": "Git nie utworzył commita w {1}, więc niczego nie scalono.",
  "{1} requires {2} to pass on the merged content, so nothing was merged. {3}":
    "{1} wymaga, by zestaw {2} przeszedł na scalonej treści, więc niczego nie scalono. <3>",
  "{1} keeps moving, so nothing was merged.": "{1} ciągle się zmienia, więc niczego nie scalono.",
  "Merging {1} into {2}": "Scalanie {1} z {2}",
  "{1} is merged into {2}, but its worktree is not removed. {3}": "Scalono {1} z {2}, ale drzewa nie usunięto. <3>",
  "{1} cannot be merged into itself.": "Gałęzi {1} nie można scalić z nią samą.",
  "There is no local branch {1} to merge into.": "Nie ma lokalnej gałęzi {1}, z którą można by scalić.",
  "Not all of the work can be checked first: {1}.": "Nie całą pracę da się najpierw sprawdzić: <1>.",
  "{1} has changed since the merge was requested{2}. Nothing was merged.":
    "W {1} zaszły zmiany od prośby o scalenie<2>. Niczego nie scalono.",
  "{1} has changed since it was seen for this merge{2}. Nothing was merged.":
    "W {1} zaszły zmiany od wyświetlenia tego scalenia<2>. Niczego nie scalono.",
  "There is no merge of {1} to undo.": "Nie ma scalenia {1}, które można by cofnąć.",
  "{1} has the merge of {2}, and your {3} does not. Nothing was changed.":
    "{1} ma scalenie {2}, a Twoja gałąź {3} nie. Niczego nie zmieniono.",
  "{1} was rewritten, and has only a part of what {2} brought. Nothing was changed.":
    "Historię {1} przepisano i ma tylko część zmian z {2}. Niczego nie zmieniono.",
  "What was saved of {1} is deleted, and Git no longer has its commits. The merge stays.":
    "Zapisany stan {1} usunięto, a Git nie ma już tych commitów. Scalenie zostaje.",
  "The merge of {1} was undone in the meantime.": "Scalenie {1} w międzyczasie cofnięto.",
  "This repository has no commits yet, or no branch that could be its default one.":
    "To repozytorium nie ma jeszcze commitów ani gałęzi, która mogłaby być domyślna.",
  "It is not a merged branch that nothing uses.": "To nie jest scalona gałąź, której nic nie używa.",
  "It changed, or was checked out, while it was being saved.":
    "W trakcie zapisywania gałąź zmieniono albo wybrano w którymś drzewie.",
  "{1} cannot be removed, because you may not write to {2}.": "Nie można usunąć {1}, bo nie masz prawa zapisu w {2}.",
  "{1} has commits that are not merged.": "{1} ma niescalone commity.",
  "There is nothing in `paths` or `branches`.": "W `paths` ani `branches` niczego nie podano.",
  "It is neither merged nor missing.": "Drzewo nie jest ani scalone, ani zaginione.",
  "Saving {1}": "Zapisywanie {1}",
  "{1} changed while it was being saved.": "W {1} zaszły zmiany w trakcie zapisywania.",
  "Freeing the room of {1}": "Zwalnianie miejsca po {1}",
  "There is no removed worktree {1}.": "Nie ma usuniętego drzewa {1}.",
  "Restoring {1} of {2}": "Przywracanie {1} z {2}",
  "{1} of {2} were restored. {3}": "Przywrócono {1} z {2}. <3>",
  "The files of {1} were kept in {2}, which is not there.": "Pliki {1} przechowywano w folderze {2}, którego nie ma.",
  "{1} was restored or forgotten in the meantime.": "Drzewo {1} w międzyczasie przywrócono albo zapomniano.",
  "If the teardown of {1} deleted or overwrote these, they could not be restored: {2}.":
    "Gdyby sprzątanie w {1} usunęło lub nadpisało te pliki, nie dałoby się ich przywrócić: <2>.",
  "The teardown failed; going on": "Sprzątanie się nie powiodło; praca trwa dalej",
  "There is no commit {1}.": "Nie ma commita {1}.",
  "{1} does not change {2}.": "{1} nie zmienia {2}.",
  "Running {1}": "Uruchamianie {1}",
  "The {1} command `{2}` in {3} {4}": "Polecenie `{2}` w {3}: <4>",
  "--carry takes the work of the worktree that you are in, which must have a commit.":
    "Przenieść można tylko pracę z drzewa, w którym jesteś, a musi ono mieć commit.",
  "{1} differs from {2} in {3}, which you have changed too. Nothing was carried.":
    "{1} różni się od {2} w plikach, które też zmieniono: <3>. Niczego nie przeniesiono.",
  "Could not create {1}. {2}": "Nie udało się utworzyć {1}. <2>",
  "Git has not finished checking out {1}, so files are missing there.":
    "Git nie skończył wypakowywać {1}, więc brakuje tam plików.",
  "{1} cannot be a worktree's folder: {2}.": "{1} nie może być folderem drzewa: <2>.",
  "{1} cannot name a worktree's folder.": "{1} nie może być nazwą folderu drzewa.",
  "Only a person may give a path such as {1}.": "Tylko człowiek może podać ścieżkę taką jak {1}.",
  "{1} is already in use.": "{1} jest już w użyciu.",
  "{1} cannot name a branch: it is longer than {2} bytes.": "{1} nie może być nazwą gałęzi: ma ponad {2} B.",
  "{1} cannot name a branch: {2}.": "{1} nie może być nazwą gałęzi: <2>.",
  "{1} does not name a pull request.": "{1} nie wskazuje pull requesta.",
  "{1} was removed in the meantime.": "W międzyczasie usunięto {1}.",
  "{1} has changed since you read it.": "W {1} zaszły zmiany od chwili odczytu.",
  "Cloned {1} from {2}": "Sklonowano {1} z {2}",
  "{1} has no pull request {2}.": "{1} nie ma pull requesta {2}.",
  "There is no remote to fetch pull request {1} from.":
    "Nie ma zdalnego repozytorium, z którego można pobrać pull request {1}.",
  "{1} cannot name a branch while the branch {2} exists.": "{1} nie może być nazwą gałęzi, dopóki istnieje gałąź {2}.",
  "{1} has no branch {2}.": "W {1} nie ma gałęzi {2}.",
  "You have a branch {1} of your own, which is not {2}.": "Masz własną gałąź {1}, inną niż {2}.",
  "There is no commit {1} to start from.": "Nie ma commita {1}, od którego można by zacząć.",
  "{1} names a branch of origin, and there is no such remote.":
    "{1} wskazuje gałąź w origin, a takiego zdalnego repozytorium nie ma.",
  "A remote's branch has a base of its own.": "Zdalna gałąź ma własną bazę.",
  "A pull request has a base of its own.": "Pull request ma własną bazę.",
  "Fetching pull request {1}": "Pobieranie pull requesta {1}",
  "{1} exists already, so nothing was carried.": "{1} już istnieje, więc niczego nie przeniesiono.",
  "Creating {1}": "Tworzenie {1}",
  "{1} holds pull request {2}, and none of its code runs until a person trusts it.":
    "{1} zawiera pull request {2}, a jego kod nie ruszy, dopóki człowiek mu nie zaufa.",
  "{1} can no longer be restored, but some of its files could not be deleted.":
    "Nie można już przywrócić {1}, ale części plików nie udało się usunąć.",
  "{1} no longer has the content of {2}.": "{1} nie ma już treści {2}.",
  "{1} and {2} do not point to each other.": "{1} i {2} nie wskazują na siebie nawzajem.",
  "{1} keeps its merge commits, since it cannot be rebased cleanly.":
    "{1} zachowuje commity scalające, bo nie da się czysto zmienić bazy.",
  "{1} has commits that are already pushed, so they were not rebased.":
    "{1} ma już wypchnięte commity, więc nie zmieniono ich bazy.",
  "{1} was not rebased: this clone has no record of its earlier pushes, and {2} did not answer.":
    "Nie zmieniono bazy {1}: ten klon nie ma zapisu, co z niego wcześniej wypchnięto, a {2} nie odpowiada.",
  "{1} was not rebased: this clone has no record of its earlier pushes. `wts wt sync {2} --rebase --fetch` asks {3} first.":
    "Nie zmieniono bazy {1}: ten klon nie ma zapisu, co z niego wcześniej wypchnięto. `wts wt sync {2} --rebase --fetch` najpierw pyta {3}.",
  "{1} has got another commit or branch meanwhile.": "W {1} zmienił się tymczasem commit albo gałąź.",
  "{1} has no worktree.": "{1} nie ma drzewa roboczego.",
  "A file was saved while wts replaced it. What was saved is in {1}.":
    "Plik zapisano, gdy wts go podmieniał. Zapisana treść jest w {1}.",
  "both sides continue from the same migration, so the history would have two ends":
    "obie strony wychodzą od tej samej migracji, więc historia miałaby dwa końce",
  "one side builds on a migration that the other deletes or renames":
    "jedna strona opiera się na migracji, którą druga usuwa lub przemianowuje",
  "two migrations have the same version": "dwie migracje mają tę samą wersję",
  "two migrations have the same name": "dwie migracje mają tę samą nazwę",
  "both sides change the same table, column, index or type":
    "obie strony zmieniają tę samą tabelę, kolumnę, indeks lub typ",
  "the main checkout": "główne drzewo",
  "What `{1}` runs in {2}": "To, co `{1}` uruchamia w {2}",
  "The script {1} in {2}": "Skrypt {1} w {2}",
  "The script {1}": "Skrypt {1}",
  "How {1} runs scripts": "Sposób uruchamiania skryptów przez {1}",
  "The dev command in {1}": "Polecenie dev w {1}",
  "The dev command in the root": "Polecenie dev w katalogu głównym",
  "The variable {1} of {2}": "Zmienna {1} (<2>)",
  "The command of process {1}": "Polecenie procesu {1}",
  "The folder of process {1}": "Folder procesu {1}",
  "What process {1} needs": "To, czego wymaga proces {1},",
  "When process {1} is ready": "Warunek gotowości procesu {1}",
  "process {1}": "proces {1}",
  "How compose runs {1}": "Sposób uruchamiania {1} przez compose",
  "The source of database {1}": "Źródło bazy danych {1}",
  "The migration of database {1}": "Migracja bazy danych {1}",
  "The command of server {1}": "Polecenie serwera {1}",
  "The folder of server {1}": "Folder serwera {1}",
  "What server {1} needs": "To, czego wymaga serwer {1},",
  "What server {1} mounts": "To, co montuje serwer {1},",
  "server {1}": "serwer {1}",
  "The command of preset {1}": "Polecenie zestawu {1}",
  "The folder of preset {1}": "Folder zestawu {1}",
  "What preset {1} needs": "To, czego wymaga zestaw {1},",
  "The set-up": "Przygotowanie",
  "The list of pools that satisfy the gate": "Lista pul, które spełniają wymagane sprawdzenia,",
  "{1} changes from {2} to {3}.": "<1> zmienia się z {2} na {3}.",
  "must not be blank, nor hold NUL": "nie może być puste ani zawierać znaku NUL",
  "{1} has since changed what {2} brought, in {3}. The merge stays.":
    "W {1} zmieniono później to, co wniosła gałąź {2}, w: <3>. Scalenie zostaje.",
  "{1} has commits that conflict with {2}, in {3}. The merge stays.":
    "{1} ma commity w konflikcie z {2}, w: <3>. Scalenie zostaje.",
  "The merged worktree stays active at {1}. {2}": "Scalone drzewo pozostaje aktywne pod {1}. <2>",
  "No worktree has {1} checked out.": "W żadnym drzewie nie wybrano gałęzi {1}.",
  "It is reserved, or another switch is under way.": "Projekt jest zarezerwowany albo trwa inne przełączenie.",
  "did not finish in {1} minutes.": "nie skończyło się w ciągu {1} min.",
  "could not start: {1}": "nie dało się uruchomić: <1>",
  "it is inside Git's own folder": "leży w folderze Gita",
  "a part of it is .git, or is longer than 255 bytes": "jedna z części ścieżki to .git albo ma ponad 255 B",
  "{1} is a file": "{1} jest plikiem",
  "it starts with a dash": "zaczyna się od myślnika",
  "it has a space": "zawiera spację",
  "it has one of ~ ^ : ? * [ \\": "zawiera jeden ze znaków ~ ^ : ? * [ \\",
  "it has two dots in a row": "zawiera dwie kropki z rzędu",
  "it has @{": "zawiera @{",
  "it would be mistaken for a full ref name": "wyglądałaby jak pełna nazwa referencji",
  "it has a slash at an end, or two in a row": "ma ukośnik na początku lub końcu albo dwa z rzędu",
  "a part of it starts with a dot": "jedna z jej części zaczyna się od kropki",
  "it ends with a dot": "kończy się kropką",
  "a part of it ends with .lock": "jedna z jej części kończy się na .lock",
  "The {1} command `{2}` in {3} exited with code {4}.": "Polecenie `{2}` w {3} zakończyło się z kodem {4}.",
  "Nothing was left behind.": "Nic po nim nie zostało.",
  "The worktree was removed again.": "Drzewo usunięto z powrotem.",
};
