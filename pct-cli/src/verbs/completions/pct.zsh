#compdef pct
_pct() {
  local -a found
  found=(${(f)"$(command pct completions zsh -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _pct ]]; then _pct "$@"; else compdef _pct pct; fi
