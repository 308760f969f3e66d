// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the shells' own expansions
export type Shell = "bash" | "zsh" | "fish";

// Each script passes the words so far to `wts __complete`, which prints `NAME<tab>DESCRIPTION` lines, or `:files`.
// A branch may be named `$(anything)`, so a name is only ever quoted. The scripts that completion libraries
// generate pass names through `compgen -W` or `eval`, which would run it.

/** Bash cuts words at `:` and `=`, so they are joined again here. It needs neither bash-completion nor Bash 4. */
const BASH = [
  "_wts() {",
  '  local line=${COMP_LINE:0:COMP_POINT} words=() word index name quoted isNew=1 last=""',
  "  for ((index = 0; index <= COMP_CWORD; index++)); do",
  "    word=${COMP_WORDS[index]}",
  "    [[ $line == [[:space:]]* ]] && isNew=1",
  '    line=${line#"${line%%[![:space:]]*}"}',
  "    ((index == COMP_CWORD)) && word=$line",
  "    line=${line:${#word}}",
  '    if ((isNew)); then words+=("$last"); last=$word; else last+=$word; fi',
  "    isNew=0",
  "  done",
  '  local typed=${last%"$2"}',
  "  typed=${typed//[\\\\\\\"\\']/}",
  "  COMPREPLY=()",
  "  while IFS=$'\\t' read -r name _; do",
  "    if [[ $name == :files ]]; then compopt -o default 2>/dev/null; return; fi",
  '    name=${name#"$typed"}',
  '    printf -v quoted %q "$name"',
  "    if [[ $last == \\'* ]]; then quoted=${name//\\'/\\'\\\\\\'\\'}; fi",
  '    COMPREPLY+=("$quoted")',
  '  done < <("${1/#\\~/$HOME}" __complete "${words[@]:2}" "${last//[\\\\\\"\\\']/}" 2>/dev/null)',
  "}",
  "complete -F _wts wts worktree-switcher",
];

const ZSH = [
  "#compdef wts worktree-switcher",
  "_wts() {",
  "  local line names=()",
  '  for line in ${(f)"$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"}; do',
  "    if [[ $line == :files ]]; then compset -P '--*='; _files; return; fi",
  "    names+=(\"${${line%%$'\\t'*}//:/\\\\:}:${line#*$'\\t'}\")",
  "  done",
  "  names=(${names%:})",
  "  _describe wts names",
  "}",
  'if [[ $funcstack[1] == _wts ]]; then _wts "$@"; else compdef _wts wts worktree-switcher; fi',
];

const FISH = [
  "function __wts_complete",
  "  set -l words (commandline -opc)",
  "  set -l current (commandline -ct)",
  '  set -l unquoted (string unescape -- "$current")',
  '  set -l names ($words[1] __complete $words[2..] "$unquoted" 2>/dev/null)',
  '  if test "$names" = :files',
  '    __fish_complete_path "$current"',
  "  else",
  "    string join \\n -- $names",
  "  end",
  "end",
  "complete -c wts -f -a '(__wts_complete)'",
  "complete -c worktree-switcher -f -a '(__wts_complete)'",
];

export const SCRIPTS: Record<Shell, string> = {
  bash: `${BASH.join("\n")}\n`,
  zsh: `${ZSH.join("\n")}\n`,
  fish: `${FISH.join("\n")}\n`,
};
