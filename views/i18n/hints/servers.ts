import type { Hints } from "./hint.ts";

export const serverHints: Hints = {
  "Run `cd {1} && {2}`.": [
    "Uruchom przygotowanie albo, w terminalu, `cd {1} && {2}`.",
    "Run the set-up, or in a terminal `cd {1} && {2}`.",
  ],
  "Make it listen on $PORT, or set `command` with {port} in {1}.":
    "Niech nasłuchuje na $PORT, albo ustaw `command` z {port} w {1}.",
  "There, `ready_path` and `ready_timeout` also help.": "Pomagają tam też `ready_path` i `ready_timeout`.",
  "If that is in the way, stop it yourself and try again.": "Jeśli przeszkadza, zatrzymaj go i spróbuj ponownie.",
  "Correct {1}.": "Popraw {1}.",
  "The services are: {1}.": "Dostępne usługi: <1>.",
  "Replace its `network_mode: host` with `ports`.": "Zastąp jej `network_mode: host` przez `ports`.",
  "Add `ports` to it in the compose file.": "Dodaj jej `ports` w pliku compose.",
  "Name yours as `compose.files` in {1}.": "Wskaż swój jako `compose.files` w {1}.",
  "Install Docker Compose, or name the program as `compose.command` in {1}.":
    "Zainstaluj Docker Compose albo wskaż program jako `compose.command` w {1}.",
  "Compare `needs` with the compose file's `depends_on`.": "Porównaj `needs` z `depends_on` w pliku compose.",
  "Those are: {1}.": "Serwer mają: {1}.",
  "Those are: none.": ["Żaden pakiet go nie ma.", "No package has one."],
  "Choose with `wts up {1}`, take them all with `wts up --all`, or describe them in {2}.": [
    "Dodaj folder każdego z nich jako osobny projekt albo opisz je w {2}.",
    "Add each package's folder as a project, or describe them in {2}.",
  ],
  "Add --project, or give each its `port` in {1}.": [
    "Nie podawaj portu albo nadaj każdemu jego `port` w {1}.",
    "Leave the port out, or give each its `port` in {1}.",
  ],
  "Move them together with `wts server switch --all`, or stop {1} first.": [
    "Przełącz je razem albo najpierw zatrzymaj <1>.",
    "Move them together, or stop {1} first.",
  ],
  "Check `compose.ready_timeout` in {1}.": "Sprawdź `compose.ready_timeout` w {1}.",
  "Check its `ready` and `ready_timeout` in {1}.": "Sprawdź jego `ready` i `ready_timeout` w {1}.",
  "The processes are: {1}.": "Dostępne procesy: <1>.",
  "Describe it as [processes.NAME] in {1}.": "Opisz go jako [processes.NAZWA] w {1}.",
  "Stop one with `wts server stop` or `wts process stop`, or raise the limit with `wts limits --servers N`, which allows {1} processes for each.":
    [
      "Zatrzymaj jeden z nich albo zwiększ limit. Na każdy serwer przypadają {1} procesy.",
      "Stop one of them, or raise the limit, which allows {1} processes for each server.",
    ],
  "Correct its `needs` in {1}.": "Popraw jego `needs` w {1}.",
  "Run `wts init`, which looks further, or set `command` under [projects.NAME] in {1}.": [
    "Wybierz „Zapisz konfigurację” w wyszukiwarce (Ctrl K) albo podaj `command` w [projects.NAZWA] w {1}.",
    "Choose “Write the config” in Search (Ctrl K), or set `command` under [projects.NAME] in {1}.",
  ],
  "Stop that program, or run `wts down` and start again, which gives {1} another.": [
    "Zatrzymaj tamten program albo zatrzymaj projekt i uruchom go ponownie, a {1} dostanie inny port.",
    "Stop that program, or stop the project and start it again, which gives {1} another.",
  ],
  "Stop that program, or set `[shares] proxy_port` in config.toml.":
    "Zatrzymaj tamten program albo ustaw `[shares] proxy_port` w config.toml.",
  "Check the address, or set `[shares] proxy_port` in config.toml.":
    "Sprawdź adres albo ustaw `[shares] proxy_port` w config.toml.",
  "Choose another port.": "Wybierz inny port.",
  "If the dashboard has moved for good, remove the devices of that port: `wts device list`.": [
    "Jeśli panel przeniesiono na stałe, usuń w Ustawieniach urządzenia z tego portu.",
    "If the dashboard has moved for good, remove the devices of that port in Settings.",
  ],
  "Give --host an address or a name of this machine, with no port, such as {1}.": [
    "Podaj adres albo nazwę komputera kontrolera, bez portu, na przykład <1>.",
    "Give an address or a name of the controller's machine, with no port, such as {1}.",
  ],
  "Give --host an address or a name of this machine, with no port, but it has no IPv4 address on any network now.": [
    "Komputer kontrolera nie ma teraz adresu IPv4 w żadnej sieci.",
    "The controller's machine has no IPv4 address on any network now.",
  ],
};
