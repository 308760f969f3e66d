import type { Explanations } from "./explanation.ts";

export const agentErrors: Explanations = {
  agent_busy: [
    "Agent jest zajęty",
    "Poczekaj albo go zatrzymaj. Jeśli działa w terminalu, użyj tego terminala.",
    "Wait for it, or stop it. If it runs in a terminal, use that.",
  ],
  agent_not_found: [
    "Nie ma tu takiego agenta",
    "Uruchom agenta w karcie Agent tego drzewa.",
    "Start one in the worktree's Agent tab.",
  ],
  agent_not_installed: [
    "Ten agent nie jest zainstalowany",
    "Zainstaluj go albo wybierz inny typ.",
    "Install it, or choose another type.",
  ],
  agent_not_ours: ["Tego agenta uruchomiono gdzie indziej", "Użyj terminala, w którym działa."],
  agent_limit: ["Osiągnięto limit agentów", "Poczekaj, zatrzymaj jednego albo zwiększ `max_running` w config.toml."],
  agent_depth_limit: ["Agenci są zagnieżdżeni zbyt głęboko", "Zwiększ `max_depth` w config.toml."],
  agent_start_failed: ["Agent nie wystartował", "Uruchom `wts doctor`, aby poznać przyczynę."],
  nothing_to_supervise: [
    "Agent nie wystartował",
    "Uruchom `wts doctor`, aby poznać przyczynę.",
    "Run `wts doctor` to find the cause.",
  ],
  unknown_agent_type: ["Nie ma takiego typu agenta", "Wybierz typ z listy."],
  worktree_occupied: [
    "W tym drzewie pracuje już agent",
    "Poczekaj, zatrzymaj go albo użyj innego drzewa.",
    "Wait for it, stop it, or use another worktree.",
  ],
  main_checkout: ["Agent potrzebuje własnego drzewa", "Utwórz nowe drzewo.", "Start a new worktree for it."],
  not_a_linked_worktree: ["Agent potrzebuje własnego drzewa", "Utwórz nowe drzewo.", "Start a new worktree for it."],
  sandbox_unavailable: ["Piaskownica Claude Code nie może wystartować", "Czego brakuje, pokaże `wts doctor`."],
  not_resumable: [
    "Do tego agenta nie można pisać",
    "Użyj jego terminala albo uruchom nowego agenta.",
    "Use its own terminal, or start a new agent.",
  ],
  not_attachable: [
    "Do tego agenta nie można dołączyć",
    "Jego pracę pokazuje karta Agent.",
    "The Agent tab shows its work.",
  ],
  message_too_large: ["Wiadomość jest za długa", "Wyślij ją, gdy agent skończy turę."],
  invalid_answer: [
    "Formularz nie przyjmuje tej odpowiedzi",
    "Popraw pola i wyślij ponownie.",
    "Correct the fields, and send it again.",
  ],
  unknown_option: ["Nie ma takiej odpowiedzi", "Wybierz jedną z pokazanych."],
  request_changed: [
    "Agent już o to nie pyta",
    "Niczego nie wysłano. Sprawdź, na co czeka teraz.",
    "Nothing was answered. Look at what it waits for now.",
  ],
  no_request: [
    "Agent już o to nie pyta",
    "Niczego nie wysłano. Sprawdź, na co czeka teraz.",
    "Nothing was answered. Look at what it waits for now.",
  ],
  session_closed: [
    "Sesja agenta jest zamknięta",
    "Jego stan pokazuje karta Agent.",
    "The Agent tab shows what became of it.",
  ],
  tmux_missing: ["Nie można użyć programu tmux", "Zainstaluj tmux w wersji 3.0 lub nowszej."],
  tmux_failed: ["Nie można użyć programu tmux", "Zainstaluj tmux w wersji 3.0 lub nowszej."],
  attempts_not_found: [
    "Nie ma takich prób",
    "Zacznij zadanie z kilkoma próbami.",
    "Start a task with several attempts.",
  ],
  goal_not_found: [
    "Ten agent nie ma celu",
    "Cel wybiera się przy uruchamianiu zadania.",
    "A goal is chosen when a task is started.",
  ],
  review_too_large: ["Recenzja jest za długa", "Skróć uwagi albo wyślij je partiami."],
  comment_not_found: ["Recenzja w międzyczasie się zmieniła", "Odśwież zmiany i spróbuj ponownie."],
  review_outdated: ["Recenzja w międzyczasie się zmieniła", "Odśwież zmiany i spróbuj ponownie."],
};
