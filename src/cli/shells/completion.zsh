#compdef wts worktree-switcher
_wts() {
  local line names=()
  for line in ${(f)"$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"}; do
    if [[ $line == :files ]]; then compset -P '--*='; _files; return; fi
    names+=("${${line%%$'\t'*}//:/\\:}:${line#*$'\t'}")
  done
  names=(${names%:})
  _describe wts names
}
if [[ $funcstack[1] == _wts ]]; then _wts "$@"; else compdef _wts wts worktree-switcher; fi
