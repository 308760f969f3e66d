import type { Explanations } from "./explanation.ts";

export const shareErrors: Explanations = {
  invalid_share_host: [
    "Pod tym adresem nie da się udostępnić",
    "Podaj adres albo nazwę komputera kontrolera, bez portu.",
    "Give an address or a name of the controller's machine, with no port.",
  ],
  unknown_dashboard_host: ["Panel nie działa pod tym adresem", "Otwórz go pod adresem z `wts url`."],
  share_port_taken: [
    "Ten port jest już używany",
    "Wybierz inny port albo go pomiń.",
    "Choose another port, or leave it out.",
  ],
  no_share_port: [
    "Wszystkie porty proxy dla podglądów są zajęte",
    "Zakończ któreś udostępnianie albo dodaj porty w `[shares] public_ports` i w proxy.",
    "Stop a share, or add ports to `[shares] public_ports` and to the proxy.",
  ],
};
