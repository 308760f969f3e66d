import { type Catalogue, englishPlural, polishPlural } from "./locale.ts";

const en = {
  switchOvertaken: (name: string) => `${name} is running, but a later switch has the stable port`,
  existed: (name: string) => `${name} was there already`,
  createdUntrusted: (name: string) => `${name} is created. Nothing runs in it until you trust it`,
  createdWithoutSetup: (name: string) => `${name} is created, and is not set up`,
  createdWithNothingToInstall: (name: string) =>
    `${name} is created. Nothing was installed: the set-up had no command to run`,
  nothingToInstall: "Nothing was installed: the set-up had no command to run",
  projectExisted: (name: string) => `That folder was already the project ${name}`,
  alreadyProposed: "This note was proposed before. Nothing new was added",
  runHadEnded: "The run had already ended",
  runReused: "This code has already passed, so nothing was run",
  notReserved: "It had already been released",
  nothingToMerge: (into: string) => `${into} already had all of it, so nothing was merged`,
  mergeRequested: "The merge waits for approval",
  alreadyUnmerged: (target: string) => `${target} no longer had the merge`,
  revertedToBeSafe: (target: string) =>
    `The merge is undone with a revert commit, since this clone has no record of whether ${target} was pushed`,
  notRebased: {
    pushed: (name: string) => `${name} is synced by a merge, since its commits are already pushed`,
    may_be_pushed: (name: string) =>
      `${name} is synced by a merge, since this clone has no record of its earlier pushes. “Fetch and rebase” asks the remote.`,
  },
  restoredAs: (former: string, branch: string) => `Restored as ${branch}, since ${former} has moved on or is in use`,
  keptCopies: (copies: string) => `Done, but a file was saved meanwhile. What was saved is in ${copies}`,
  upstreamMissing: (upstream: string) =>
    `${upstream} is not on the remote, so nothing was fetched for it. Its default branch may have a new name`,
  nothingToSync: "Nothing was behind",
  notSynced: (names: string) => `These could not be synced: ${names}`,
  partlyPruned: (removed: number, kept: number) =>
    `${englishPlural(removed, "worktree")} removed, and ${kept} had to stay`,
  branchesKept: (names: string) => `These branches had to stay: ${names}`,
  notRemoved: (names: string) => `It is kept, but these could not be removed: ${names}`,
  notRestored: (names: string) => `These could not be restored: ${names}`,
  nothingToPush: "The remote already had all of it",
  pushRequested: "The push waits for approval",
  forgeSilent: "The forge has not answered",
  notAtWork: "The agent was not at work, so nothing was interrupted",
  deliveries: {
    joined: "The agent has it in this turn, and reads it before its next step",
    queued: "The message waits for the end of this turn",
    interrupted: "The agent is interrupted, and your message starts its next turn",
    interrupted_queued: "Esc was pressed. The message waits until the agent reports its rest.",
  },
};

const pl: typeof en = {
  switchOvertaken: (name) => `Serwer ${name} działa, ale stały port przejęło późniejsze przełączenie`,
  existed: (name) => `Drzewo ${name} już istniało`,
  createdUntrusted: (name) => `Utworzono ${name}. Nic w nim nie ruszy, dopóki mu nie zaufasz`,
  createdWithoutSetup: (name) => `Utworzono ${name}, bez przygotowania`,
  createdWithNothingToInstall: (name) =>
    `Utworzono ${name}. Niczego nie zainstalowano: przygotowanie nie ma żadnych poleceń`,
  nothingToInstall: "Niczego nie zainstalowano: przygotowanie nie ma żadnych poleceń",
  projectExisted: (name) => `Ten folder był już projektem ${name}`,
  alreadyProposed: "Tę notatkę zaproponowano już wcześniej. Niczego nie dodano",
  runHadEnded: "Przebieg już się zakończył",
  runReused: "Ten kod już przeszedł testy, więc niczego nie uruchomiono",
  notReserved: "Rezerwację zwolniono już wcześniej",
  nothingToMerge: (into) => `Gałąź ${into} miała już wszystko, więc niczego nie scalono`,
  mergeRequested: "Scalenie czeka na zatwierdzenie",
  alreadyUnmerged: (target) => `Gałąź ${target} nie miała już tego scalenia`,
  revertedToBeSafe: (target) =>
    `Scalenie cofnięto commitem odwracającym, bo ten klon nie ma zapisu, czy wypchnięto gałąź ${target}`,
  notRebased: {
    pushed: (name) => `Zsynchronizowano ${name} przez scalenie, bo commity tej gałęzi są już wypchnięte`,
    may_be_pushed: (name) =>
      `Zsynchronizowano ${name} przez scalenie, bo ten klon nie ma zapisu, co z niego wcześniej wypchnięto. „Pobierz i zmień bazę” pyta zdalne repozytorium.`,
  },
  restoredAs: (former, branch) => `Przywrócono jako ${branch}, bo gałąź ${former} się zmieniła albo jest w użyciu`,
  keptCopies: (copies) => `Gotowe, ale tymczasem zapisano plik. Zapisana treść jest w ${copies}`,
  upstreamMissing: (upstream) =>
    `W zdalnym repozytorium nie ma ${upstream}, więc niczego dla tej gałęzi nie pobrano. Gałąź domyślna może mieć nową nazwę`,
  nothingToSync: "Żadne drzewo nie było w tyle",
  notSynced: (names) => `Nie udało się zaktualizować: ${names}`,
  partlyPruned: (removed, kept) => `Usunięto ${polishPlural(removed, "drzewo", "drzewa", "drzew")}; pozostało: ${kept}`,
  branchesKept: (names) => `Te gałęzie musiały zostać: ${names}`,
  notRemoved: (names) => `Zachowano, ale nie udało się usunąć: ${names}`,
  notRestored: (names) => `Nie udało się przywrócić: ${names}`,
  nothingToPush: "Zdalne repozytorium miało już wszystko",
  pushRequested: "Wypchnięcie czeka na zatwierdzenie",
  forgeSilent: "Serwis nie odpowiedział",
  notAtWork: "Agent nie pracował, więc niczego nie przerwano",
  deliveries: {
    joined: "Agent dostał wiadomość w tej turze i przeczyta ją przed następnym krokiem",
    queued: "Wiadomość czeka na koniec tej tury",
    interrupted: "Praca agenta została przerwana, a Twoja wiadomość zaczyna następną turę",
    interrupted_queued: "Naciśnięto Esc. Wiadomość czeka, aż agent zgłosi, że skończył.",
  },
};

export type OutcomeTexts = typeof en;
export const outcomeTexts: Catalogue<OutcomeTexts> = { en, pl };
