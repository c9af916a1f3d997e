# pct's hooks for fish 3.2 and later. The settings (__pct_nonce and so on) are put above this text.
#
# fish reads this after the user's files. A program's command is evaluated by a typed trigger, since a command run
# from an event has no job control. Events report its end: they come after Ctrl-C too, and are never traced.

function __pct_mark
    builtin printf '\033]6973;%s;%s\007' $__pct_nonce $argv[1] >/dev/tty
end

function __pct_tell
    # Without the test, a deleted pipe would become a file that holds the environment.
    builtin test -p $__pct_report; or return 0
    set -l __pct_fields cwd $PWD
    for __pct_name in (set --names --export)
        set -a __pct_fields var "$__pct_name=$$__pct_name"
    end
    builtin printf '%s\0' $__pct_fields $argv end '' >$__pct_report
end

# Picks up a new request, and leaves it in __pct_script.
function __pct_take --on-event __pct_take
    set -g __pct_script ''
    builtin test -f $__pct_request; and builtin source $__pct_request
    builtin test "$__pct_id" != "$__pct_done"; or return 0
    set -g __pct_done $__pct_id
    set -g __pct_open 1
    set -g __pct_script $__pct_text
    if __pct_may_exit $__pct_text
        set -g __pct_exiting 1
        set -g __pct_script 'eval $__pct_text; __pct_over'
    end
    if builtin test -n "$__pct_dir"
        set -g __pct_back $PWD
        builtin cd $__pct_dir 2>/dev/null; or set -g __pct_script 'builtin cd $__pct_dir'
    end
    __pct_pagers_off
    __pct_jobs_quiet
end

function __pct_begin
    set -l fish_trace ''
    builtin emit __pct_take
    builtin test -n "$__pct_open"; and __pct_mark "S;$__pct_id"
    # Text with no command in it leaves the status as it is.
    string match -qr '(?m)^\s*[^#\s]' -- $__pct_script; or return 0
    return $__pct_last
end

function __pct_may_exit
    string match -q '*exit*' -- $argv[1]; or return
    builtin printf %s $argv[1] | read --null --tokenize --list --local words
    builtin contains exit $words
end

# Is not reached after `exit` or Ctrl-C.
function __pct_over
    set -g __pct_exiting ''
end

# Tells the server that whatever ran has ended with the code $argv[1], unless it knows.
function __pct_end
    builtin test -z "$__pct_ended"; or return 0
    set -g __pct_ended 1
    set -g __pct_last $argv[1]
    if builtin test -n "$__pct_open"
        __pct_pagers_back
        set -q __pct_back[1]; and builtin cd $__pct_back 2>/dev/null
        set -g __pct_back
        set -g __pct_open ''
    end
    __pct_tell
    __pct_mark "E;$__pct_last"
    # The server answers with the code of the last command, which an empty line or a new shell would not know.
    builtin test -p $__pct_release; and read -l code <$__pct_release; and set -g __pct_last $code
end

function __pct_preexec --on-event fish_preexec
    set -g __pct_running 1
    set -g __pct_exiting ''
    string match -q '*__pct_begin*' -- $argv[1]; and return
    string match -qr '^\s*exit\b' -- $argv[1]; and set -g __pct_exiting 1
    __pct_tell typed $argv[1]
    __pct_mark P
end

function __pct_postexec --on-event fish_postexec
    set -g __pct_status $status
    # This event also comes when fish is about to exit, and then the shell's death must end the command.
    if builtin test -z "$__pct_exiting" -o $__pct_status = 130
        __pct_end $__pct_status
    end
end

function __pct_prompt --on-event fish_prompt
    __pct_end $__pct_status
end

# Ctrl-C has cleared the line, and no prompt event follows.
function __pct_cancel --on-event fish_cancel
    builtin test -z "$__pct_running"; or return
    __pct_end $__pct_last
    __pct_ready
end

# Handlers run in the order of their definition, and what the user's print is no part of a command's output.
for __pct_name in (functions --handlers | string replace -rf '^fish_(?:postexec|prompt) (?!__pct_)' '')
    functions $__pct_name | builtin source
end
set -e __pct_name

# Comes after the user's hooks, which may have changed the environment, as direnv does.
function __pct_ready --on-event fish_prompt
    __pct_tell
    set -g __pct_ended ''
    set -g __pct_running ''
    __pct_mark R
end

# Keeps job notices out of a program's command.
function __pct_jobs_quiet
    functions -q __pct_job_summary; and return
    functions -c fish_job_summary __pct_job_summary 2>/dev/null; or return
    function fish_job_summary
        builtin test -n "$__pct_open"; or __pct_job_summary $argv
    end
end

# git prefers its config to PAGER, so GIT_PAGER is needed too. The others only matter where they are set.
function __pct_pagers_off
    set -g __pct_pagers
    for name in PAGER GIT_PAGER {MAN,SYSTEMD_,AWS_,GH_,BAT_,DELTA_,PSQL_}PAGER
        if set -qg $name
            set -a __pct_pagers "$name=$$name"
        else if set -q $name; or builtin contains $name PAGER GIT_PAGER
            set -a __pct_pagers $name
        else
            continue
        end
        set -gx $name cat
    end
end

# A pager that the command itself chose is kept.
function __pct_pagers_back
    for saved in $__pct_pagers
        set -l parts (string split -m 1 = -- $saved)
        set -l name $parts[1]
        if builtin test "$$name" != cat
            continue
        else if set -q parts[2]
            set -gx $name $parts[2]
        else
            set -eg $name
        end
    end
end

set -g __pct_last 0
set -g __pct_status 0
eval $__PCT_RESTORE 2>/dev/null
set -e __PCT_RESTORE
