import type { Phrases } from "./phrase.ts";

export const knowledgePhrases: Phrases = {
  "{1} is not in a Git repository.": "{1} nie leży w repozytorium Git.",
  "Branch {1} has no note.": "Gałąź {1} nie ma notatki.",
  "The note of {1} has changed since you read it.": "Notatka gałęzi {1} zmieniła się od chwili odczytu.",
  "No knowledge project is linked to this repository.": "Z tym repozytorium nie powiązano projektu wiedzy.",
  "The note is blank.": "Notatka jest pusta.",
  "The note is larger than {1} KiB.": "Notatka przekracza {1} KiB.",
  "A knowledge request can be {1} KiB at most.": "Żądanie do wiedzy może mieć najwyżej {1} KiB.",
  "A memory cannot be its own source.": "Wpis pamięci nie może być własnym źródłem.",
  "The source {1} {2} is at revision {3}, not {4}.": "Źródło {2} ma wersję {3}, a nie {4}.",
  "Memory {1} is superseded and cannot change.": "Wpis pamięci {1} został zastąpiony i nie można go zmienić.",
  "Memory {1} is archived.": "Wpis pamięci {1} jest w archiwum.",
  "Memory {1} is not archived.": "Wpisu pamięci {1} nie ma w archiwum.",
  "This memory is already approved.": "Ten wpis pamięci jest już zatwierdzony.",
  "A memory cannot replace itself.": "Wpis pamięci nie może zastąpić samego siebie.",
  'Knowledge has no operation "{1}".': "Wiedza nie ma operacji „{1}”.",
  "This {1} is at revision {2}, not {3}; {4} saved it last. Nothing was changed.":
    "Ten rekord ma wersję {2}, a nie {3}; ostatni zapis: {4}. Niczego nie zmieniono.",
  "This knowledge project has no {1} {2}.": "W tym projekcie wiedzy nie ma rekordu {2}.",
  "This knowledge project has no record {1}.": "W tym projekcie wiedzy nie ma rekordu {1}.",
  "This {1} has no revision {2}.": "Ten rekord nie ma wersji {2}.",
  "This task is too long for a context of {1} KiB.": "To zadanie jest za długie na kontekst o rozmiarze {1} KiB.",
  "The edit names nothing to change.": "Edycja nie wskazuje niczego do zmiany.",
  "This thread is archived.": "Ten wątek jest w archiwum.",
  "Another command has held the lock in {1} for {2} s.": "Inne polecenie trzyma blokadę w {1} od {2} s.",
  "Git could not compare two versions of the note: {1}": "Git nie zdołał porównać dwóch wersji notatki: {1}",
  "The note of {1} has no earlier version {2}.": "Notatka gałęzi {1} nie ma wcześniejszej wersji {2}.",
  "The summary is longer than {1} characters.": "Podsumowanie ma ponad {1} znaków.",
  "The summary is blank.": "Podsumowanie jest puste.",
  "The note cannot be kept at {1}: a folder has that name, or a file has the name of its folder.":
    "Notatki nie można zapisać w {1}: tak nazywa się folder albo plik ma nazwę jej folderu.",
  '"{1}" is not a branch name.': "„{1}” nie jest nazwą gałęzi.",
  "The branch's name is too long for a file name.": "Nazwa gałęzi jest za długa na nazwę pliku.",
  "The note of {1} has changed since you read it, and the two edits overlap. It was left as it is.":
    "Notatka gałęzi {1} zmieniła się od chwili odczytu, a obie edycje się nakładają. Pozostaje bez zmian.",
  "The note cannot be written in {1} ({2}).": "Nie można zapisać notatki w {1} ({2}).",
  "No branch is checked out here (a detached HEAD), and a note belongs to a branch.":
    "Nie wybrano tu gałęzi (odłączony HEAD), a notatka należy do gałęzi.",
};
