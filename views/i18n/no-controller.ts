import type { Catalogue } from "./locale.ts";

const en = {
  title: "The controller is not answering here",
  why: "It is stopped, or another program has its port. That program's page is not shown, because it could read this browser's sign-in. If it is a web server, this browser is signed out, to be safe.",
  start: "Start the controller with `wts open`, then try again.",
  tryAgain: "Try again",
  leaveBody:
    "If this address now belongs to something else, sign out first. Close that page before you sign in here again.",
  leave: "Sign out and open it",
};

const pl: typeof en = {
  title: "Kontroler nie odpowiada pod tym adresem",
  why: "Jest zatrzymany albo jego port zajął inny program. Strona tego programu nie jest pokazywana, bo mogłaby odczytać dane logowania tej przeglądarki. Jeśli to serwer WWW, przeglądarka zostaje dla bezpieczeństwa wylogowana.",
  start: "Uruchom kontroler poleceniem `wts open` i spróbuj ponownie.",
  tryAgain: "Spróbuj ponownie",
  leaveBody:
    "Jeśli ten adres należy teraz do czegoś innego, najpierw się wyloguj. Zamknij tamtą stronę, zanim zalogujesz się tu ponownie.",
  leave: "Wyloguj i otwórz",
};

export const noControllerTexts: Catalogue<typeof en> = { en, pl };
