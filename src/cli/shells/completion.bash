# Completion for wts. It needs neither bash-completion nor Bash 4.
_wts() {
  local line=${COMP_LINE:0:COMP_POINT} words=() last="" word index name special quotes="[\\\\\"']"
  # Bash cuts words at ":" and "=". This joins the pieces that have no space between them.
  for ((index = 0; index <= COMP_CWORD; index++)); do
    if [[ $line == [[:space:]]* ]]; then
      words+=("${last//$quotes/}")
      last=""
    fi
    line=${line#"${line%%[![:space:]]*}"}
    word=${COMP_WORDS[index]}
    ((index == COMP_CWORD)) && word=$line
    line=${line:${#word}}
    last+=$word
  done

  # The part of the word that Bash will not replace.
  local kept=${last%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r name _; do
    if [[ $name == :files ]]; then
      compopt -o default 2>/dev/null
      return
    fi
    name=${name#"${kept//$quotes/}"}
    case $kept in
      *\') name=${name//\'/\'\\\'\'} ;;
      *\") for special in \\ \" \$ \`; do name=${name//"$special"/\\$special}; done ;;
      *) printf -v name %q "$name" ;;
    esac
    COMPREPLY+=("$name")
  done < <("${1/#\~/$HOME}" __complete "${words[@]:1}" "${last//$quotes/}" 2>/dev/null)
}
complete -F _wts wts worktree-switcher
