function __wts_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l unquoted (string unescape -- "$current")
  set -l names ($words[1] __complete $words[2..] "$unquoted" 2>/dev/null)
  if test "$names" = :files
    __fish_complete_path "$current"
  else
    string join \n -- $names
  end
end
complete -c wts -f -a '(__wts_complete)'
complete -c worktree-switcher -f -a '(__wts_complete)'
