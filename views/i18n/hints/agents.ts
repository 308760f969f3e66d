import { type Hints, LEFT_OUT } from "./hint.ts";

export const agentHints: Hints = {
  "Install one of {1}, or add your own to {2}.": "Zainstaluj jednego z nich: {1}. Własnego dodasz w {2}.",
  "The types are: {1}.": "Dostępne typy: {1}.",
  "The options are: {1}.": "Możliwe odpowiedzi: {1}.",
  "Its fields are: {1}.": LEFT_OUT,
  "Your own settings can go in ~/.claude/settings.json.":
    "Własne ustawienia możesz umieścić w ~/.claude/settings.json.",
  "Leave it out, or put {{1}} in that type's command in {2}.":
    "Pomiń ją albo wstaw {{1}} do polecenia tego typu w {2}.",
  "Do the work yourself.": LEFT_OUT,
  "Wait for one to end, or stop one.": "Poczekaj, aż któryś skończy, albo go zatrzymaj.",
  "The user can raise agents.{1} in {2}.": [
    "Limit zwiększa `agents.{1}` w {2}.",
    "`agents.{1}` in {2} raises the limit.",
  ],
  "Send it again when the agent's turn has ended.": "Wyślij ją ponownie, gdy agent skończy turę.",
  "Add --until PRESET.": [
    "Wybierz zestaw testów, który ma przejść, albo wyczyść te limity.",
    "Choose a preset that has to pass, or clear those bounds.",
  ],
  "Add --attempts {1}, or name fewer types.": [
    "Ustaw liczbę prób na {1} albo wybierz mniej typów.",
    "Set the attempts to {1}, or choose fewer types.",
  ],
  "Leave out --interactive, or name another type.": ["Wybierz inny typ agenta.", "Choose another type of agent."],
  "Leave out --base, or use a new name.": [
    "Wyczyść pole bazy albo użyj nowej nazwy.",
    "Clear the base, or use a new name.",
  ],
  "Join it with `wts agent attach {1}`.": "Dołącz do niego poleceniem `wts agent attach {1}`.",
  "Install the packages bubblewrap and socat.": "Zainstaluj pakiety bubblewrap i socat.",
  "Put /usr/bin on the PATH.": "Dodaj /usr/bin do PATH.",
  "It needs unprivileged user namespaces, which a container or AppArmor may forbid.":
    "Wymaga nieuprzywilejowanych przestrzeni nazw użytkownika, których może zabraniać kontener albo AppArmor.",
  "Use the compiled executable, or `wts agent attach` and `wts exec` in a terminal of your own.":
    "Użyj skompilowanego programu albo `wts agent attach` i `wts exec` we własnym terminalu.",
  "Then claim again, or call release_project_claim.": LEFT_OUT,
  "Ask that agent to run `wts wt sync`, or end it: with `wts agent stop` or in its own terminal.": [
    "Poproś tego agenta o synchronizację gałęzi albo go zatrzymaj, tutaj lub w jego terminalu.",
    "Ask that agent to sync the branch, or stop it, here or in its own terminal.",
  ],
  "Wait until it is done, or run `wts agent stop {1}` first.": [
    "Poczekaj, aż skończy, albo najpierw go zatrzymaj.",
    "Wait until it is done, or stop it first.",
  ],
};
