import type { Phrases } from "./phrase.ts";

/** What we say that an agent is doing, where it has said nothing itself. */
export const activityPhrases: Phrases = {
  Starting: "Startuje",
  Started: "Uruchomiony",
  Ready: "Gotowy",
  Thinking: "Myśli",
  Interrupted: "Przerwany",
  Stopped: "Zatrzymany",
  Ended: "Zakończony",
  "An error": "Błąd",
  "Needs an answer": "Czeka na odpowiedź",
  "Needs permission": "Prosi o zgodę",
  "Needs permission: {1}": "Prosi o zgodę: {1}",
  "Asked to stop its turn": "Poproszony o przerwanie tury",
  "Its turn ended": "Tura się skończyła",
  "Its turn ended in an error": "Tura skończyła się błędem",
  "Its session ended": "Sesja się skończyła",
  "Its supervisor was lost": "Utracono jego nadzorcę",
  "Its start was interrupted": "Jego start przerwano",
  "Stopped before it began": "Zatrzymany, zanim zaczął",
  "Its session has not started: it may be asking about trust or login":
    "Jego sesja się nie zaczęła: może pytać o zaufanie albo logowanie",
  "Needs you to trust this folder: run gemini there once": "Musisz zaufać temu folderowi: uruchom w nim raz gemini",
  "It left before its turn ended. {1}": "Zakończył pracę przed końcem tury. {1}",
};
