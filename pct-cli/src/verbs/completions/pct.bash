# shellcheck shell=bash
_pct() {
  local word start=${COMP_WORDS[COMP_CWORD]} before=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
  [[ $start != = ]] || start=''
  COMPREPLY=()
  while IFS= read -r word; do
    printf -v word %q "$word"
    COMPREPLY+=("$word")
  done < <(command pct completions bash -- ${before[@]+"${before[@]}"} "${start//\\/}" 2>/dev/null)
}
complete -o default -F _pct pct
