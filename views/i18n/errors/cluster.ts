import type { Explanations } from "./explanation.ts";

export const clusterErrors: Explanations = {
  cluster_not_set_up: [
    "Klaster nie jest skonfigurowany",
    "Uruchom `wts cluster init` albo wykonaj przebieg na tym komputerze.",
    "Set one up with `wts cluster init`, or run it on this machine.",
  ],
  cluster_unreachable: ["Serwer klastra nie odpowiada", "Sprawdź, czy działa, jego adres, zaporę i certyfikat."],
  cluster_login_refused: [
    "Serwer klastra odrzucił logowanie",
    "Sprawdź jego użytkowników. Odwołany komputer potrzebuje nowego zaproszenia.",
  ],
  cluster_connection_closed: [
    "Serwer klastra zamknął połączenie",
    "Sprawdź jego użytkowników. Odwołany komputer potrzebuje nowego zaproszenia.",
  ],
  worker_version_differs: [
    "Zdalny komputer ma inną wersję programu",
    "Zainstaluj tę samą wersję na obu komputerach i uruchom ponownie ten, który zmieniasz.",
  ],
  pool_offline: [
    "W tej puli nie ma dostępnego komputera",
    "Uruchom albo zaproś komputer, lub wykonaj przebieg tutaj.",
    "Start or invite a worker, or run it on this machine.",
  ],
  no_worker: [
    "W tej puli nie ma dostępnego komputera",
    "Uruchom albo zaproś komputer, lub wykonaj przebieg tutaj.",
    "Start or invite a worker, or run it on this machine.",
  ],
  pool_not_found: [
    "W tej puli nie ma dostępnego komputera",
    "Uruchom albo zaproś komputer, lub wykonaj przebieg tutaj.",
    "Start or invite a worker, or run it on this machine.",
  ],
  worker_exists: [
    "Ta nazwa jest zajęta",
    "Wybierz inną albo najpierw odwołaj tamten komputer.",
    "Choose another name, or revoke that worker first.",
  ],
  worker_not_found: [
    "Nie ma takiego komputera",
    "Listę znajdziesz w Ustawieniach.",
    "The workers are listed in Settings.",
  ],
  workers_invited: ["Do obecnego serwera zaproszono komputery", "Najpierw je odwołaj.", "Revoke each of them first."],
  worker_revoked: ["Zdalny komputer nie dokończył przebiegu", "Uruchom go ponownie."],
  worker_stopped: ["Zdalny komputer nie dokończył przebiegu", "Uruchom go ponownie."],
  attempt_lost: ["Zdalny komputer nie dokończył przebiegu", "Uruchom go ponownie."],
  cancel_unconfirmed: ["Zdalny komputer nie potwierdził anulowania", "Sprawdź na nim, czy przebieg się zakończył."],
  report_unreadable: [
    "Wyniku zdalnego przebiegu nie przyjęto",
    "Sprawdź wersję programu na tamtym komputerze i uruchom przebieg ponownie.",
  ],
  report_mismatch: [
    "Wyniku zdalnego przebiegu nie przyjęto",
    "Sprawdź wersję programu na tamtym komputerze i uruchom przebieg ponownie.",
  ],
  nats_server_missing: ["Nie znaleziono nats-server", "Zainstaluj go."],
  nats_server_failed: ["nats-server nie wystartował", "Wybierz inny adres lub port w `wts cluster init`."],
  tls_required: [
    "Wymagane jest TLS",
    "Daj serwerowi certyfikat i użyj adresu tls://.",
    "Give the server a certificate, and use its tls:// address.",
  ],
  jetstream_unavailable: [
    "JetStream jest niedostępny",
    "Potrzebny jest serwer 2.9 lub nowszy z JetStream i prawo tworzenia strumieni.",
  ],
  invalid_token: ["Token jest niepełny", "Skopiuj całe zaproszenie."],
  upload_failed: ["Nie udało się wysłać pliku", "Sprawdź dysk tutaj i na serwerze."],
  object_expired: ["Dane tego przebiegu wygasły", "Uruchom go ponownie."],
  object_too_large: ["Danych do wysłania jest za dużo", "Wypchnij zmiany albo zignoruj duże pliki."],
  bundle_too_large: ["Danych do wysłania jest za dużo", "Wypchnij zmiany albo zignoruj duże pliki."],
  repository_not_served: ["Zdalny komputer nie przyjmuje tego przebiegu", "Może na to zezwolić jego właściciel."],
  preset_not_served: ["Zdalny komputer nie przyjmuje tego przebiegu", "Może na to zezwolić jego właściciel."],
  snapshots_not_served: ["Zdalny komputer nie przyjmuje tego przebiegu", "Może na to zezwolić jego właściciel."],
  partial_remote_run: ["Zdalnie działają tylko całe zestawy", "Pomiń pliki albo wykonaj przebieg tutaj."],
  remote_run_with_profile: [
    "Profilu nie wysyła się na inny komputer",
    "Wykonaj przebieg tutaj albo przenieś zmienne do [env].",
  ],
  ignored_file_in_work: [
    "Zmiany zawierają ignorowany plik",
    "Usuń go z commitów albo wykonaj przebieg tutaj.",
    "Ignore it on this branch too and keep it out of its commits, or run it on this machine.",
  ],
  config_not_committed: [
    "Konfiguracja nie jest zatwierdzona",
    "Zrób commit albo wykonaj przebieg tutaj.",
    "Commit that file, or run it on this machine.",
  ],
  clone_failed: [
    "Zdalny komputer nie sklonował repozytorium",
    "Sprawdź, czy `git clone` działa na nim bez pytania o hasło.",
  ],
};
