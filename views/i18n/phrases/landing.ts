import type { Phrases } from "./phrase.ts";

export const landingPhrases: Phrases = {
  "The rate limit of {1} is reached.": "Wyczerpano limit zapytań serwisu {1}.",
  "{1} has no {2} that you may see.": "W serwisie {1} nie ma tego albo nie możesz tego zobaczyć: {2}.",
  "{1} refused the request: {2}": "Serwis {1} odrzucił żądanie: {2}",
  "{1} answered with a redirect, which is not followed.":
    "Serwis {1} odpowiedział przekierowaniem, za którym nie podążamy.",
  '{1} gave an answer that is not understood, at "{2}".': "Serwis {1} dał niezrozumiałą odpowiedź, w miejscu „{2}”.",
  "{1} is not on the PATH.": "W PATH nie ma {1}.",
  "{1} is missing, or holds more or less than a token.": "Brak {1} albo nie zawiera dokładnie jednego tokenu.",
  "{1} did not answer: {2}": "{1} nie odpowiada: {2}",
  "You are not signed in to {1}.": "Nie zalogowano do {1}.",
  "{1} has no commits that {2} lacks.": "{1} nie ma commitów, których brak w {2}.",
  "{1} has no pull request.": "{1} nie ma pull requesta.",
  "Pull request #{1} has no failing check and no open comment.":
    "Pull request #{1} nie ma nieudanych sprawdzeń ani otwartych komentarzy.",
  "{1} has no agent that wts can write to.": "W {1} nie ma agenta, do którego wts może pisać.",
  "{1} has no branch {2} for the pull request to go into.":
    "W {1} nie ma gałęzi {2}, do której miałby trafić pull request.",
  "Pull request {1} was saved, but cannot be read back.": "Pull request {1} zapisano, ale nie da się go odczytać.",
  "There is no pull request {1}.": "Nie ma pull requesta {1}.",
  "{1}/{2} is pushed, but its pull request may not be saved. {3}":
    "Wypchnięto {1}/{2}, ale pull request mógł nie zostać zapisany. <3>",
  "{1}/{2} has {3}. Nothing was pushed.": "{1}/{2} zawiera: <3>. Niczego nie wypchnięto.",
  "Could not reach the remote: {1}": "Zdalne repozytorium jest nieosiągalne: {1}",
  "{1} holds a pull request from {2}, and no remote leads there.":
    "{1} zawiera pull request z {2}, a żadne zdalne repozytorium tam nie prowadzi.",
  "{1} holds a pull request from a repository that is not known, and no remote leads there.":
    "{1} zawiera pull request z nieznanego repozytorium, a żadne zdalne repozytorium tam nie prowadzi.",
  "There is no remote to push to.": "Nie ma zdalnego repozytorium, do którego można wypchnąć.",
  "{1} would be pushed onto {2}/{3}, which is a base and no task's branch.":
    "Gałąź {1} trafiłaby na {2}/{3}, a to baza, nie gałąź zadania.",
  "Pushing {1} to {2}": "Wypychanie {1} do {2}",
  "{1} has changed since the push was requested: {2}. Nothing was pushed.":
    "W {1} zaszły zmiany od prośby o wypchnięcie: <2>. Niczego nie wypchnięto.",
  "{1} has changed since it was seen: {2}. Nothing was pushed.":
    "W {1} zaszły zmiany od chwili wyświetlenia: <2>. Niczego nie wypchnięto.",
  "{1} is a base, and has no pull request.": "{1} jest bazą i nie ma pull requesta.",
  "This repository has no remote.": "To repozytorium nie ma zdalnego odpowiednika.",
  "{1} and {2} are not both on one known forge.": "{1} i {2} nie leżą w jednym znanym serwisie.",
  "It has been unmerged since.": "To scalenie zostało potem cofnięte.",
  "Its worktree was removed while it waited.": "Drzewo usunięto, gdy zadanie czekało.",
  "Only a person may have the queue push.": "Tylko człowiek może zlecić kolejce wypychanie.",
  "A snapshot or a commit belongs to one task.": "Migawka lub commit należy do jednego zadania.",
  "{1} is not in the merge queue.": "{1} nie ma w kolejce scalania.",
  "{1} no longer waits: its state is {2}.": "{1} już nie czeka w kolejce.",
  "An agent may cancel only what it asked to land.": "Agent może anulować tylko to, o czego scalenie sam poprosił.",
  "Cancelled by {1}.": "Anulowane przez: <1>.",
  "{1} is landing on {2} this moment.": "{1} właśnie trafia do {2}.",
  "The task was queued again.": "Zadanie dodano do kolejki ponownie.",
  "The push is paused. It has failed since the controller restarted, and so lost your terminal's variables, such as a token.":
    "Wypychanie wstrzymano. Nie udaje się, odkąd kontroler uruchomiono ponownie i stracił zmienne Twojego terminala, na przykład token.",
  "{1} is stacked on {2}, which has not landed.": "{1} opiera się na gałęzi {2}, której jeszcze nie scalono.",
  "{1} keeps moving, so nothing has landed.": "{1} ciągle się zmienia, więc niczego nie wprowadzono.",
  "The run of {1} was cancelled.": "Przebieg zestawu {1} anulowano.",
  "{1} is stacked on {2}, which has not landed and is not queued.":
    "{1} opiera się na gałęzi {2}, której nie scalono i nie ma w kolejce.",
  "{1} would take along commits of {2} that are not approved for {3}, and that its review does not show.":
    "{1} wniesie commity gałęzi {2}, których nie zatwierdzono dla {3} i których nie widać w przeglądzie zmian.",
  "{1} is to land on {2}, but {3}, which it is stacked on, goes to {4}.":
    "{1} ma trafić do {2}, ale gałąź {3}, na której się opiera, trafia do {4}.",
  "{1} was queued for {2}, and has since taken in commits of {3} that {4} lacks.":
    "{1} dodano do kolejki gałęzi {2}, a od tego czasu ma commity z {3}, których brak w {4}.",
  "{1} has no upstream to push to.": "{1} nie ma zdalnej gałęzi, do której można wypchnąć.",
  "Pull requests: the forge has not answered yet.": "Pull requesty: serwis jeszcze nie odpowiedział.",
  "Its summary was edited on the forge, and is kept as it is.":
    "Jego opis zmieniono w serwisie, więc zostaje bez zmian.",
  "It was pointed at {1} on the forge, and stays so.": "W serwisie skierowano go do {1} i tak zostaje.",
  "It is already open for review, and stays so.": "Jest już otwarty do przeglądu i tak zostaje.",
  "It is closed. Reopen it on the forge, or commit more.":
    "Jest zamknięty. Otwórz go ponownie w serwisie albo dodaj commity.",
  "This approved request {1} by {2}.": "Zatwierdzono tym prośbę {1}, którą składa <2>.",
  "It replaces {1} on {2}, unless that would lose somebody's work.":
    "Zastąpi {1} w {2}, chyba że przepadłaby czyjaś praca.",
  "Uncommitted work is left out: {1}.": "Pominięto niezatwierdzoną pracę: <1>.",
  "token_file and ca_file are for Gitea and Forgejo; gh and glab have settings of their own":
    "token_file i ca_file służą do Gitei i Forgejo; gh i glab mają własne ustawienia",
  "Its worktree stays: it is on another branch now.": "Drzewo zostaje: jest teraz na innej gałęzi.",
  "Its worktree stays. {1}": "Drzewo zostaje. <1>",
  "{1} is not synced yet. {2}": "Nie zsynchronizowano jeszcze {1}. <2>",
  "the merge queue": "kolejka scalania",
  "{1} fails only with {2}.": "{1} nie przechodzi tylko razem z {2}.",
  "{1} fails alone on {2}.": "{1} nie przechodzi samodzielnie na {2}.",
  "{1} fails on {2}, either alone or with a task that has landed.":
    "{1} nie przechodzi na {2}: samodzielnie albo razem z już scalonym zadaniem.",
  "The checks give no result on {1} itself, so no branch is blamed.":
    "Testy nie dają wyniku nawet na samej gałęzi {1}, więc żadna gałąź nie jest winna.",
  "{1} was already failing, so no branch is blamed.":
    "Na {1} testy już wcześniej nie przechodziły, więc żadna gałąź nie jest winna.",
  "The repair is not ready. {1}": "Naprawa nie jest gotowa. <1>",
  "The submodule {1} of {2} is not up to date: {3}": "Submoduł {1} w {2} nie jest aktualny: {3}",
  "It is pushed, but your {1} has not followed: run `git pull` there.":
    "Wypchnięto, ale Twoja gałąź {1} została w tyle: uruchom tam `git pull`.",
  "It is pushed, but your {1} has not followed: run `git pull` there. {2}":
    "Wypchnięto, ale Twoja gałąź {1} została w tyle: uruchom tam `git pull`. <2>",
  "It includes {1} of your {2} that {3}/{4} lacks.": "Obejmuje to <1> z Twojej gałęzi {2}, których brak w {3}/{4}.",
  "its context, its tests or its base are not the same": "zmienił się kontekst, testy albo baza",
  "it is on another branch": "jest na innej gałęzi",
  "it is at another commit": "jest na innym commicie",
  "it has other commits": "ma inne commity",
  "it would now go to {1} at {2}": "trafiłoby teraz do {1} w {2}",
  "it would now replace {1} on the remote": "zastąpiłoby teraz {1} w zdalnym repozytorium",
  "its pull request would now go to another repository": "pull request trafiłby teraz do innego repozytorium",
  "{1}/{2} has commits whose push this clone has no record of, and the task has rewritten them since. Nothing was pushed.":
    "{1}/{2} zawiera commity, których wypchnięcia ten klon nie zapisał, a zadanie je od tego czasu przepisało. Niczego nie wypchnięto.",
  "commits that are not fetched yet": "commity, których jeszcze nie pobrano",
  "commits that this push would overwrite: {1}": "commity, które zostałyby nadpisane: <1>",
  "an unfinished {1}": "niedokończony <1>",
};
