# pct's hooks for fish 3.2 and later. The settings (__pct_nonce and so on) are put above this text.
#
# fish reads this after the user's files. A program's command is evaluated by a trigger on the command line, since a
# command run from an event has no job control. Events report its end: they come after Ctrl-C too, and are never traced.
#
# `builtin` keeps the user's functions out. It is not needed for set, string, read and eval, which cannot be redefined.

function __pct_mark
    builtin printf '\033]6973;%s;%s\007' $__pct_nonce $argv[1] >/dev/tty
end

function __pct_tell
    # Without the test, a deleted pipe would become a file that holds the environment.
    builtin test -p $__pct_report; or return 0
    set -l __pct_dirs $__pct_back $PWD
    # One `eval` of the words `var "NAME=$NAME"` is several times as fast as a loop.
    set -l __pct_words (set --names --export | string replace -rf '^\w+$' 'var "$0=$$$0"')
    eval "builtin printf '%s\0' cwd \$__pct_dirs[1] editor on $__pct_words \$argv end ''" >$__pct_report
end

# The trigger key runs this. Typed text would mean something else in vi command mode, and to abbreviations.
function __pct_trigger
    builtin commandline --replace ' __pct_begin; eval $__pct_script'
end

# Picks up a new request, and leaves it in __pct_script.
function __pct_take --on-event __pct_take
    set -g __pct_script ''
    builtin test -f $__pct_request; and builtin source $__pct_request
    builtin test "$__pct_id" != "$__pct_done"; or return 0
    set -g __pct_done $__pct_id
    set -g __pct_open 1
    set -g __pct_script $__pct_text
    if __pct_has_word exit
        set -g __pct_exiting 1
        set -g __pct_script 'eval $__pct_text; __pct_over'
    end
    __pct_has_word exec; and __pct_disown_jobs
    builtin test -n "$__pct_dir"; and __pct_visit
    __pct_pagers_off
    __pct_jobs_quiet
end

# Goes to the directory for this command. The user's hooks run there, since direnv and its kin work through them.
function __pct_visit
    set -g __pct_back $PWD
    if not builtin cd $__pct_dir 2>/dev/null
        set -g __pct_script 'builtin cd $__pct_dir'
    else if builtin test "$PWD" != "$__pct_back"
        set -g __pct_visiting 1
        builtin emit fish_prompt
        set -g __pct_visiting ''
    end
end

function __pct_begin
    set -l fish_trace ''
    builtin emit __pct_take
    builtin test -n "$__pct_open"; and __pct_mark "S;$__pct_id"
    # `set`, a background job and a comment leave the status as it is, and would end with the last command's code. So
    # that code is only given to text that looks at it.
    string match -qr 'status|^\s*(and|or)\b' -- $__pct_text; or return 0
    return $__pct_last
end

function __pct_has_word
    string match -q "*$argv[1]*" -- $__pct_text; or return
    builtin printf %s $__pct_text | read --null --tokenize --list --local __pct_words
    builtin contains $argv[1] $__pct_words
end

# fish refuses the first `exit` or `exec` while it has jobs. A script's are never refused.
function __pct_disown_jobs
    for __pct_job in (builtin jobs --pid 2>/dev/null)
        builtin disown $__pct_job 2>/dev/null
    end
end

# Is not reached after `exit` or Ctrl-C.
function __pct_over
    set -g __pct_exiting ''
end

# `stop` sends SIGURG with its interrupt. fish goes on with its script after an interrupt that has a handler, so it is
# interrupted again with none. The handlers are defined again at the command's end.
function __pct_abort --on-signal URG
    builtin test -n "$__pct_open"; or return
    set -l __pct_names (builtin functions --handlers | string replace -rf '^SIGINT (?!__pct_)' '')
    set -q __pct_names[1]; or return
    set -g __pct_int_handlers (builtin functions $__pct_names)
    builtin functions --erase $__pct_names
    /bin/sh -c "kill -INT $fish_pid"
end

# Tells the server that whatever ran has ended with the code $argv[1], unless it knows.
function __pct_end
    builtin test -z "$__pct_ended"; or return 0
    # An interrupt that has no handler would cancel this, and the prompt's hooks too.
    function __pct_ignore --on-signal INT
    end
    set -g __pct_last $argv[1]
    if builtin test -n "$__pct_open"
        set -g __pct_open ''
        __pct_pagers_back
    end
    __pct_tell
    __pct_mark "E;$__pct_last"
    set -g __pct_ended 1
    # The server answers with the code of the last command, which an empty line or a new shell would not know.
    builtin test -p $__pct_release; and read -l __pct_answer <$__pct_release; and set -g __pct_last $__pct_answer
    builtin functions --erase __pct_ignore
    __pct_tidy
end

# This comes after the end mark, since what the user's hooks print on the way back is no part of the output.
function __pct_tidy
    set -q __pct_back[1]; and builtin cd $__pct_back 2>/dev/null
    set -g __pct_back
    set -q __pct_int_handlers[1]; and eval (string join \n -- $__pct_int_handlers | string collect)
    set -g __pct_int_handlers
end

function __pct_preexec --on-event fish_preexec
    set -g __pct_running 1
    set -g __pct_exiting ''
    set -g __pct_ended ''
    set -g __pct_visiting ''
    string match -q '*__pct_begin*' -- $argv[1]; and return
    string match -qr '^\s*exit\b' -- $argv[1]; and set -g __pct_exiting 1
    __pct_tell typed $argv[1]
    __pct_mark P
end

function __pct_postexec --on-event fish_postexec
    set -g __pct_status $status
    set -g __pct_visiting ''
    # This event also comes when fish is about to exit, and then the shell's death must end the command.
    if builtin test -z "$__pct_exiting" -o $__pct_status = 130
        __pct_end $__pct_status
    else if builtin test -n "$__pct_open"
        __pct_disown_jobs
    end
end

function __pct_prompt --on-event fish_prompt
    set -g __pct_status $status
    builtin test -n "$__pct_visiting"; or __pct_end $__pct_status
end

# Ctrl-C has cleared the line, and no prompt event follows.
function __pct_cancel --on-event fish_cancel
    builtin test -z "$__pct_running"; or return
    __pct_end $__pct_last
    __pct_ready
end

# Handlers run in the order of their definition, and what the user's print is no part of a command's output.
for __pct_name in (builtin functions --handlers | string replace -rf '^fish_(?:postexec|prompt) (?!__pct_)' '')
    builtin functions $__pct_name | builtin source
end
set -e __pct_name

# Comes after the user's hooks, which may have changed the environment, as direnv does, or the key bindings.
function __pct_ready --on-event fish_prompt
    builtin test -z "$__pct_visiting"; or return
    __pct_tidy
    for __pct_mode in default insert $fish_bind_mode
        builtin bind --mode $__pct_mode \x1e\x1d __pct_trigger
    end
    __pct_tell
    set -g __pct_ended ''
    set -g __pct_running ''
    __pct_mark R
end

# Keeps job notices out of a program's command.
function __pct_jobs_quiet
    builtin functions -q __pct_job_summary; and return
    builtin functions -c fish_job_summary __pct_job_summary 2>/dev/null; or return
    function fish_job_summary
        builtin test -n "$__pct_open"; or __pct_job_summary $argv
    end
end

# git prefers its config to PAGER, so GIT_PAGER is needed too. The others only matter where they are set.
function __pct_pagers_off
    set -g __pct_pagers
    for __pct_name in PAGER GIT_PAGER {MAN,SYSTEMD_,AWS_,GH_,BAT_,DELTA_,PSQL_}PAGER
        if set -qg $__pct_name
            set -a __pct_pagers "$__pct_name=$$__pct_name"
        else if set -q $__pct_name; or builtin contains $__pct_name PAGER GIT_PAGER
            set -a __pct_pagers $__pct_name
        else
            continue
        end
        set -gx $__pct_name cat
    end
end

# A pager that the command itself chose is kept.
function __pct_pagers_back
    for __pct_saved in $__pct_pagers
        set -l __pct_parts (string split -m 1 = -- $__pct_saved)
        set -l __pct_name $__pct_parts[1]
        if builtin test "$$__pct_name" != cat
            continue
        else if set -q __pct_parts[2]
            set -gx $__pct_name $__pct_parts[2]
        else
            set -eg $__pct_name
        end
    end
end

set -g __pct_last 0
eval $__PCT_RESTORE 2>/dev/null
set -e __PCT_RESTORE
