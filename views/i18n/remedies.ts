import type { RemedyId } from "../../src/core/remedies.ts";
import type { Catalogue } from "./locale.ts";

type ForSome = Partial<Record<RemedyId, string>>;

interface RemedyTexts {
  labels: Record<RemedyId, string>;
  /** The label of the field that a remedy asks for. */
  fields: ForSome;
  /** Asked before it is followed. */
  questions: ForSome;
  done: ForSome;
}

const en: RemedyTexts = {
  labels: {
    show_server_log: "Show the log",
    show_setup_log: "Show the set-up log",
    show_run: "Show the run",
    show_changes: "Show the changes",
    show_removed: "Removed worktrees",
    other_folder: "Use this folder",
    other_port: "Use this port",
    other_name: "Use this name",
    change_port: "Move the project to that port",
    set_up: "Run the set-up",
    preview: "Start a preview instead",
    unlock: "Unlock",
    release_claim: "Release the claim",
    raise_server_limit: "Raise the limit",
    stop_server: "Stop the server",
    take_down: "Stop the project",
    move_all: "Move all projects together",
    stop_agent: "Stop the agent",
    stop_occupants: "Stop them and go on",
    remove_anyway: "Remove it anyway",
    keep_worktree: "Merge, and keep the worktree",
    run_here: "Run it on this machine",
  },
  fields: { other_folder: "Folder", other_port: "Port", other_name: "Name" },
  questions: {
    release_claim: "Release this claim? Its agent loses the stable port.",
    stop_agent: "Stop this agent? Its files stay.",
    stop_occupants: "Stop the agents and runs that work there?",
    remove_anyway: "Remove the worktree with the work in it? It is saved, and can be restored for 30 days.",
  },
  done: {
    other_port: "The project has its new port",
    change_port: "The project has its new port",
    set_up: "The set-up has finished",
    preview: "The preview is running",
    unlock: "Unlocked. You can try again",
    release_claim: "Released. You can try again",
    raise_server_limit: "The limit is raised. You can try again",
    stop_server: "Stopped. You can try again",
    take_down: "Stopped. You can try again",
    stop_agent: "Stopped. You can try again",
  },
};

const pl: RemedyTexts = {
  labels: {
    show_server_log: "Pokaż log",
    show_setup_log: "Pokaż log przygotowania",
    show_run: "Pokaż przebieg",
    show_changes: "Pokaż zmiany",
    show_removed: "Usunięte drzewa",
    other_folder: "Użyj tego folderu",
    other_port: "Użyj tego portu",
    other_name: "Użyj tej nazwy",
    change_port: "Przenieś projekt na ten port",
    set_up: "Uruchom przygotowanie",
    preview: "Uruchom podgląd",
    unlock: "Odblokuj",
    release_claim: "Zwolnij rezerwację",
    raise_server_limit: "Zwiększ limit",
    stop_server: "Zatrzymaj serwer",
    take_down: "Zatrzymaj projekt",
    move_all: "Przełącz wszystkie projekty",
    stop_agent: "Zatrzymaj agenta",
    stop_occupants: "Zatrzymaj i kontynuuj",
    remove_anyway: "Usuń mimo to",
    keep_worktree: "Scal i zachowaj drzewo",
    run_here: "Uruchom na tym komputerze",
  },
  fields: { other_folder: "Folder", other_port: "Port", other_name: "Nazwa" },
  questions: {
    release_claim: "Zwolnić tę rezerwację? Agent straci stały port.",
    stop_agent: "Zatrzymać tego agenta? Jego pliki zostaną.",
    stop_occupants: "Zatrzymać agentów i przebiegi, które tam działają?",
    remove_anyway: "Usunąć drzewo razem z pracą? Zostanie zapisane i przez 30 dni da się je przywrócić.",
  },
  done: {
    other_port: "Projekt ma nowy port",
    change_port: "Projekt ma nowy port",
    set_up: "Przygotowanie zakończone",
    preview: "Podgląd działa",
    unlock: "Odblokowano. Możesz spróbować ponownie",
    release_claim: "Zwolniono. Możesz spróbować ponownie",
    raise_server_limit: "Limit zwiększony. Możesz spróbować ponownie",
    stop_server: "Zatrzymano. Możesz spróbować ponownie",
    take_down: "Zatrzymano. Możesz spróbować ponownie",
    stop_agent: "Zatrzymano. Możesz spróbować ponownie",
  },
};

export const remedyTexts: Catalogue<RemedyTexts> = { en, pl };
