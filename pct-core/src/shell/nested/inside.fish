# Runs one command in a fish that has no hooks, with the same signals as inside.sh. __pct_inner_nonce, __pct_serial and
# __pct_text are assigned above this, and lines of comment are not sent.

# The event comes after Ctrl-C too.
function __pct_end --on-event fish_postexec
    set -g __pct_last $status
    functions -e __pct_end
    # Input that the command has not read must not reach the shell, so all is read up to the server's own line.
    command sh -c 'trap "" INT QUIT
        printf "\033]6973;%s;N;O\007" "$1"
        for try in 1 2 3 4 5 6 7 8; do
            while IFS= read -r line; do case $line in *"$1"*) break 2 ;; esac; done
        done
        printf "\033]6973;%s;N;E;%s;%s\007" "$@"' sh $__pct_inner_nonce $__pct_serial $__pct_last >&2
end

function __pct_begin
    builtin printf '\033]6973;%s;N;S\007' $__pct_inner_nonce >&2
    set -q __pct_last; or return 0
    return $__pct_last
end

__pct_begin
PAGER=cat GIT_PAGER=cat eval $__pct_text
