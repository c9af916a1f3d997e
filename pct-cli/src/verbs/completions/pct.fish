function __pct_complete
    set -l words (commandline -opc)
    set -l start (commandline -ct | string unescape)
    command pct completions fish -- $words[2..] "$start" 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$start"
end
complete -c pct -f -a '(__pct_complete)'
