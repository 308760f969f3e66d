import type { Phrases } from "./phrase.ts";

export const accessPhrases: Phrases = {
  "Nobody can sign in in {1} mode.": "W trybie {1} nikt nie może się zalogować.",
  "Too many sign-ins have failed.": "Zbyt wiele prób logowania się nie powiodło.",
  "This link has expired, was used or was replaced.": "Ten link wygasł, został użyty albo zastąpiony.",
  "The name {1} is taken.": "Nazwa {1} jest zajęta.",
  "{1} already has an account.": "{1} ma już konto.",
  "An owner may do everything in every repository, so a role would limit nothing.":
    "Właściciel może wszystko w każdym repozytorium, więc rola niczego by nie ograniczyła.",
  "You are this machine's own user, who needs no account.":
    "Jesteś użytkownikiem tego komputera i nie potrzebujesz konta.",
  "There are several owners.": "Jest kilku właścicieli.",
  "No account is the owner's.": "Żadne konto nie należy do właściciela.",
  "The email address or the password is wrong.": "Adres e-mail lub hasło są błędne.",
  "A password has {1} to {2} characters.": "Hasło ma od {1} do {2} znaków.",
  "The present password is wrong.": "Obecne hasło jest błędne.",
  "This account signs in through the provider.": "To konto loguje się przez dostawcę.",
  "This session has ended.": "Ta sesja się zakończyła.",
  "The provider's settings have a mistake.": "W ustawieniach dostawcy jest błąd.",
  "No OpenID Connect provider is set up.": "Nie skonfigurowano dostawcy OpenID Connect.",
  "{1} did not answer as an OpenID Connect provider.": "{1} nie odpowiada jak dostawca OpenID Connect.",
  "The sign-in at the provider did not succeed ({1}).": "Logowanie u dostawcy się nie powiodło ({1}).",
  "No account here signs in as that person at the provider.":
    "Żadne tutejsze konto nie loguje się u dostawcy jako ta osoba.",
  "This invitation is for {1}, and the provider knows you as someone else.":
    "To zaproszenie jest dla {1}, a dostawca zna Cię jako kogoś innego.",
  "Several repositories are named {1}.": "Kilka repozytoriów nazywa się {1}.",
  "There is no project or repository {1}.": "Nie ma projektu ani repozytorium {1}.",
  "Two different roles were given for {1}.": "Dla {1} podano dwie różne role.",
  "There is no account {1}.": "Nie ma konta {1}.",
  "The sign-in gave no session.": "Logowanie nie utworzyło sesji.",
  "No paired device is called {1}.": "Żadne sparowane urządzenie nie nazywa się {1}.",
  "Several devices are called {1}: give its id.": "Kilka urządzeń nazywa się {1}: podaj identyfikator.",
  "Only the pairing link pairs a device.": "Urządzenie można sparować tylko linkiem parowania.",
  "This knowledge token is unknown, expired or revoked.": "Ten token wiedzy jest nieznany, wygasł albo go odwołano.",
  "This needs a knowledge credential: the pairing token and the shared MCP token give none.":
    "Potrzebne jest poświadczenie do wiedzy: token parowania ani wspólny token MCP go nie dają.",
  "Only the owner may do this, and an agent never acts as the owner.":
    "Może to zrobić tylko właściciel, a agent nigdy nie działa jako właściciel.",
  "{1} lacks {2} on knowledge project {3}.": "{1} nie ma uprawnienia <2> w projekcie wiedzy {3}.",
  "This grant has changed since you saw it.": "To uprawnienie zmieniło się od chwili wyświetlenia.",
  "No agent has the id {1}.": "Żaden agent nie ma identyfikatora {1}.",
  "Agent {1} has ended.": "Agent {1} zakończył pracę.",
  "Agent {1} was revoked.": "Agentowi {1} odebrano dostęp.",
  "Open mode asks for no token, so it is refused with --host off loopback and with --public-url.":
    "Tryb otwarty nie wymaga tokenu, więc jest niedozwolony, gdy panel jest dostępny spoza tego komputera.",
  "There is already an owner.": "Właściciel już istnieje.",
  "The owner can be recovered only while the controller is stopped.":
    "Właściciela można odzyskać tylko przy zatrzymanym kontrolerze.",
  "A knowledge project is already named {1}.": "Jest już projekt wiedzy o nazwie {1}.",
  "A knowledge project is already named Knowledge.": "Jest już projekt wiedzy o nazwie Knowledge.",
  "There is no knowledge project {1}.": "Nie ma projektu wiedzy {1}.",
  "That repository is linked to knowledge project {1}.": "To repozytorium jest powiązane z projektem wiedzy {1}.",
  "No token has that id.": "Żaden token nie ma tego identyfikatora.",
  "No worktree of {1} is at {2}.": "Projekt {1} nie ma drzewa pod {2}.",
  "Every port that the proxy has for previews is taken.": "Wszystkie porty proxy dla podglądów są zajęte.",
  "Another preview is shared at {1}.": "Pod adresem {1} udostępniono inny podgląd.",
  "The dashboard is not at {1}.": "Panel nie działa pod adresem {1}.",
  "an MCP client": "klient MCP",
  "A share needs the address by which the other device reaches this machine.":
    "Do udostępnienia potrzebny jest adres, pod którym drugie urządzenie widzi ten komputer.",
  '"{1}" is neither an address nor a name.': "„{1}” nie jest ani adresem, ani nazwą.",
  "This machine cannot resolve the name {1}.": "Ten komputer nie potrafi rozwiązać nazwy {1}.",
  "{1} means every network, and no device can open a link to it.":
    "{1} oznacza każdą sieć i żadne urządzenie nie otworzy takiego linku.",
  "{1} is not an address that this machine can listen on ({2}).":
    "Ten komputer nie może nasłuchiwać pod adresem {1} ({2}).",
  "Port {1} is the dashboard's or MCP's, or was when a browser signed in. A server on it could act in your name.":
    "Port {1} należy do panelu lub MCP albo należał, gdy logowała się przeglądarka. Serwer na tym porcie mógłby działać w Twoim imieniu.",
};
