import type { Explanations } from "./explanation.ts";

export const runErrors: Explanations = {
  overlay_unavailable: ["Nakładka jest tu niedostępna", "Jej wymagania opisuje docs/workspaces.md."],
  artifact_not_found: [
    "Nie ma takiego artefaktu",
    "Artefakty są przechowywane tak długo jak log przebiegu.",
    "Artifacts are kept as long as their run's log.",
  ],
  run_not_found: [
    "Nie ma takiego przebiegu",
    "Zachowane przebiegi są w karcie projektu.",
    "The project's runs list those that are still kept.",
  ],
  run_ambiguous: ["Pasuje kilka przebiegów", "Podaj dłuższy identyfikator."],
  run_cancelled: [
    "Przebieg został anulowany",
    "W razie potrzeby zacznij od nowa.",
    "Start it again if you still want it.",
  ],
  not_your_run: [
    "To cudzy przebieg",
    "Może go anulować ten, kto go zlecił, albo właściciel.",
    "Whoever started it can cancel it, and so can the owner.",
  ],
  interrupted: ["Przebieg został przerwany", "W razie potrzeby uruchom go ponownie."],
  timed_out: ["Przekroczono czas", "Sprawdź w logu, na co czekał, albo zwiększ `timeout` w konfiguracji."],
  queue_full: [
    "Kolejka jest pełna",
    "Poczekaj na koniec części przebiegów albo je anuluj.",
    "Wait for some runs to end, or cancel them.",
  ],
  preset_not_found: [
    "Nie ma takiego zestawu",
    "Dodaj skrypt `test` do package.json albo [presets.NAZWA] do konfiguracji.",
  ],
  file_not_in_worktree: ["Tego pliku nie można uruchomić", "Podaj ścieżki plików z testami albo uruchom cały zestaw."],
  file_not_a_test: ["Tego pliku nie można uruchomić", "Podaj ścieżki plików z testami albo uruchom cały zestaw."],
  untrusted_commit: [
    "Ten commit nie jest zaufany",
    "Utwórz z niego drzewo i tam uruchom testy.",
    "Start a worktree from it, and test it there.",
  ],
};
