import type { Explanations } from "./explanation.ts";

export const forgeErrors: Explanations = {
  forge_rate_limited: ["Wyczerpano limit zapytań serwisu", "Poczekaj, aż się odnowi."],
  forge_not_found: [
    "Serwis nie pokazuje tego zasobu",
    "Sprawdź adres zdalnego repozytorium. Prywatne wymaga zalogowania.",
  ],
  forge_refused: ["Serwis odmówił", "Sprawdź tam repozytorium i swoje uprawnienia."],
  forge_moved: [
    "Serwis odpowiedział przekierowaniem",
    "Popraw adres zdalnego repozytorium albo adres serwisu w config.toml.",
  ],
  forge_bad_answer: ["Niezrozumiała odpowiedź serwisu", "Sprawdź jego typ i adres w config.toml."],
  forge_cli_missing: ["Brakuje programu do obsługi serwisu", "Zainstaluj go."],
  forge_signed_out: ["Nie zalogowano do serwisu", "Zaloguj się do niego i spróbuj ponownie."],
  forge_unreachable: ["Serwis nie odpowiada", "Sprawdź sieć i spróbuj ponownie."],
  unknown_forge: ["Nieznany serwis", "Opisz go w config.toml."],
  pull_request_not_found: [
    "Nie ma takiego pull requesta",
    "Sprawdź numer albo otwórz nowy w karcie drzewa.",
    "Check its number, or open one from the worktree's page.",
  ],
  no_feedback: ["Nie ma uwag do przekazania", "Pull request nie ma nieudanych testów ani otwartych komentarzy."],
  no_remote: ["Brak zdalnego repozytorium", "Dodaj je przez `git remote add`."],
  base_not_pushed: ["Bazy nie ma w zdalnym repozytorium", "Najpierw ją wypchnij.", "Push it first."],
  parent_merged: [
    "Gałąź nadrzędna jest już scalona",
    "Pobierz zmiany i zsynchronizuj zadanie, a potem scal je ponownie.",
    "Fetch and sync the task, then merge it again.",
  ],
  push_paused: [
    "Wypychanie jest wstrzymane",
    "Uruchom `wts wt queue --resume` w terminalu, w którym działa `git push`.",
  ],
  push_to_base: [
    "To gałąź bazowa",
    "Wybierz zadanie. Bazę wypchniesz przez `git push`.",
    "Choose a task. A base is published with `git push`.",
  ],
  push_rejected: ["Zdalna gałąź ma inne commity", "Pobierz je do swojej gałęzi i wypchnij ponownie."],
  push_failed: ["Nie udało się wypchnąć zmian", "Sprawdź, czy `git push` działa w terminalu bez pytania o hasło."],
  fetch_failed: [
    "Nie udało się połączyć ze zdalnym repozytorium",
    "Sprawdź, czy `git fetch` działa w terminalu bez pytania o hasło.",
  ],
};
