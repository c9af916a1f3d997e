#!/usr/bin/env bash
# Records real programs on an 80x24 terminal. NAME.raw is what the program wrote; NAME.txt and NAME.ansi are what tmux
# made of it, plain and in colour. Needs tmux, vim, less, htop and python3 with curses.
set -euo pipefail
out=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
cd "$scratch"
export HOME=$scratch LANG=C.UTF-8
unset XDG_CONFIG_HOME LESS
terminal() { tmux -u -S "$scratch/socket" -f /dev/null "$@"; }
trap 'terminal kill-server; rm -r "$scratch"' EXIT
terminal new-session -d -s keep sleep 600

# record NAME COMMAND KEY...
record() {
    local name=$1 command=$2 key
    shift 2
    terminal new-session -d -s "$name" -x 80 -y 24 "sleep 1; TERM=xterm-256color $command; sleep 600"
    terminal pipe-pane -t "$name" "cat >'$out/$name.raw'"
    sleep 2.5
    for key; do
        terminal send-keys -t "$name" "$key"
        sleep 0.2
    done
    sleep 1
    terminal capture-pane -p -t "$name" >"$out/$name.txt"
    terminal capture-pane -p -e -N -t "$name" >"$out/$name.ansi"
    terminal pipe-pane -t "$name"
    terminal kill-session -t "$name"
}

for n in $(seq 60); do
    printf 'def step_%d(x):\n\treturn "第%d步 café" * x  # %s\n' "$n" "$n" "$(seq -s ' ' $((n % 7 * 5)))"
done >steps.py
cat >boxes.py <<'PYTHON'
import curses

def main(screen):
    curses.init_pair(1, curses.COLOR_YELLOW, curses.COLOR_BLUE)
    screen.bkgd(" ", curses.color_pair(1))
    screen.box()
    screen.refresh()
    log = curses.newwin(10, 80, 5, 0)
    log.scrollok(True)
    log.idlok(True)
    for n in range(30):
        log.addstr(f"\nline {n} " + "=" * n, curses.A_BOLD if n % 2 else curses.A_REVERSE)
        log.refresh()
    log.insstr(3, 0, "inserted ")
    log.delch(4, 0)
    log.getch()

curses.wrapper(main)
PYTHON

record vim "vim --clean -n -c 'set number' steps.py" C-f C-e C-e C-y 3dd O 'print("新")' Escape :vsplit Enter /step_3 Enter
record less "less -N steps.py" Space j j k k k /café Enter b
record htop "sh -c 'sleep 30 & exec htop -d 100 -p \$!'" F6 Down
user=$(id -un)
sed -i "s/$user/${user//?/u}/g" "$out"/htop.*
record python "python3 -q" 'total = sum(range(10))' Enter 'totl * 2' Left Left Left Left Left a Enter \
    "'中文' * 30" Enter Up Home 'len(' End ')' Enter 1/0 Enter
record curses "python3 boxes.py"
