import type { Phrases } from "./phrase.ts";

export const agentPhrases: Phrases = {
  "Claude Code's sandbox needs {1}.": "Piaskownica Claude Code wymaga: <1>.",
  "Claude Code's sandbox cannot start here: {1}": "Piaskownica Claude Code nie może tu wystartować: {1}",
  "Claude Code's sandbox cannot start here: {1} failed":
    "Piaskownica Claude Code nie może tu wystartować: {1} zgłasza błąd",
  "{1} is still running.": "<1> wciąż działa.",
  "{1} is still working.": "<1> wciąż pracuje.",
  "{1} runs in a terminal, and is not known to be idle.": "<1> działa w terminalu i nie wiadomo, czy jest bezczynny.",
  "The folder of {1} is gone: {2}.": "Folder dla <1> zniknął: {2}.",
  "A person works in {1}, so there is nothing to resume.": "W {1} pracuje człowiek, więc nie ma czego wznawiać.",
  "{1} was not started with --interactive.": "<1> nie działa w trybie interaktywnym.",
  "{1} has ended.": "<1> zakończył pracę.",
  "The agent type {1} is not installed: {2} is not on the PATH.":
    "Agent typu {1} nie jest zainstalowany: w PATH nie ma {2}.",
  "The agent type {1} has no interactive command.": "Agent typu {1} nie ma polecenia interaktywnego.",
  "The agent type {1} does not take the option {2}.": "Agent typu {1} nie przyjmuje opcji {2}.",
  "Agents may spawn each other {1} deep, and this one would be {2} deep.":
    "Agenci mogą uruchamiać się nawzajem do głębokości {1}, a ten byłby na głębokości {2}.",
  "{1} agents are running, which is the limit.": "Liczba działających agentów osiągnęła limit: {1}.",
  "{1} is occupied by {2}, which the user started.": "{1} zajmuje <2>, uruchomiony przez użytkownika.",
  "{1} is occupied by {2}.": "{1} zajmuje <2>.",
  "The agent's supervisor did not start.": "Nadzorca agenta nie wystartował.",
  "An agent may not start another in the main checkout.": "Agent nie może uruchomić innego w głównym drzewie.",
  "Only a person may start an interactive agent.": "Tylko człowiek może uruchomić agenta interaktywnego.",
  "{1} would take Claude Code out of the sandbox or of our sight.":
    "{1} wyprowadziłoby Claude Code poza piaskownicę albo poza nasz nadzór.",
  "`wts claude` skips permission prompts, so it runs only in a linked worktree.":
    "`wts claude` pomija pytania o zgodę, więc działa tylko w dodatkowym drzewie.",
  "{1} runs where we cannot write to it.": "<1> działa tam, gdzie nie da się do niego pisać.",
  "Over {1} KiB of messages would wait for agent {2}.": "Na agenta {2} czekałoby ponad {1} KiB wiadomości.",
  "{1} was started by {2}, so you may not stop or steer it.":
    "<1> działa na zlecenie kogoś innego (<2>), więc nie możesz go zatrzymać ani nim kierować.",
  "The agent with pid {1} was started by the user, so it is only shown.":
    "Agenta o pid {1} uruchomił użytkownik, więc jest tylko pokazywany.",
  "There is no agent in {1}.": "W {1} nie ma agenta.",
  "There is no agent type {1}.": "Nie ma agenta typu {1}.",
  "We started no agent with the id {1}.": "Nie uruchomiono agenta o identyfikatorze {1}.",
  "The form does not take that answer. {1}": "Formularz nie przyjmuje tej odpowiedzi. <1>",
  "The request has no option {1}.": "To pytanie nie ma opcji {1}.",
  "That request was already answered or withdrawn.": "Na to pytanie już odpowiedziano albo je wycofano.",
  "{1} messages already wait for this agent.": "Liczba wiadomości czekających na tego agenta wynosi już {1}.",
  "Only the controller may steer this agent.": "Tylko kontroler może kierować tym agentem.",
  "The agent's session is not open.": "Sesja agenta nie jest otwarta.",
  "No agent is prepared in {1}.": "W {1} nie przygotowano agenta.",
  "Interactive agents and the page's terminal run in tmux, which is not installed.":
    "Agenci interaktywni i terminal na stronie działają w programie tmux, którego nie zainstalowano.",
  "tmux failed: {1}": "tmux zgłosił błąd: {1}",
  "{1} has no open request.": "<1> o nic teraz nie pyta.",
  "{1} runs where we cannot interrupt it.": "<1> działa tam, gdzie nie da się mu przerwać.",
  "Only a person may interrupt an agent.": "Tylko człowiek może przerwać agentowi.",
  "No coding agent is installed.": "Nie zainstalowano żadnego agenta programistycznego.",
  "There are no attempts at {1}.": "Nie ma prób dla {1}.",
  "There are no attempts in this repository.": "W tym repozytorium nie ma prób.",
  "Removing {1}": "Usuwanie {1}",
  "No attempt at {1} is removed in favour of another.": "Żadnej próby dla {1} nie usunięto na rzecz innej.",
  "Agent {1} has no goal.": "Agent {1} nie ma celu.",
  "A review holds at most {1} comments and {2} KiB.": "Recenzja mieści najwyżej {1} komentarzy i {2} KiB.",
  "That comment has been sent or deleted.": "Ten komentarz już wysłano albo usunięto.",
  "Some of these comments have been sent or deleted.": "Część tych komentarzy już wysłano albo usunięto.",
  "{1} has no agent that we can write to.": "W {1} nie ma agenta, do którego da się pisać.",
  "The diff that was shown is no longer known.": "Wyświetlone różnice nie są już znane.",
  "A bound on turns or cost needs a preset to work towards.":
    "Limit tur lub kosztu wymaga zestawu, do którego agent ma dążyć.",
  "{1} agent types need as many attempts.": "Typów agentów jest {1}, więc potrzeba tyle samo prób.",
  "--until needs an agent that works by itself, and {1} would run in a terminal or a window.":
    "Dążenie do celu wymaga agenta, który pracuje sam, a {1} działałby w terminalu lub oknie.",
  "{1} exists already.": "{1} już istnieje.",
  "{1} exists already, and each attempt starts afresh.": "{1} już istnieje, a każda próba zaczyna od nowa.",
  "an MCP client (pid {1})": "klient MCP (pid {1})",
  "{1} agent {2} in {3}": "agent {1} {2} w {3}",
  "must not hold a NUL character": "nie może zawierać znaku NUL",
  "Cancelled: the agent was stopped. Its worktree is kept: {1}.":
    "Anulowano: agenta zatrzymano. Jego drzewo zostaje: {1}.",
  "The agent was stopped.": "Agenta zatrzymano.",
  "The agent failed.": "Agent zakończył pracę błędem.",
};
