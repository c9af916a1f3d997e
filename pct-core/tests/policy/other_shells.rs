//! Shells whose syntax is not bash's.

use pct_core::policy::{Basis, Syntax};

use crate::machine::{assert_basis, policy};

#[test]
fn a_shell_is_known_by_its_name() {
    let shells = ["/bin/bash", r"C:\Git\bin\bash.exe", "sh", "/usr/bin/fish", "pwsh", "PowerShell.EXE", "cmd.exe"];
    use Syntax::*;
    assert_eq!(shells.map(Syntax::of), [Bash, Bash, OtherUnix, OtherUnix, PowerShell, PowerShell, Cmd]);
}

#[test]
fn zsh_and_fish_get_one_command_of_plain_words() {
    let policy = policy("", Syntax::OtherUnix);
    assert_basis(&policy, Basis::AllowList, &["ls -la ~/project", "git log --format=%h", "grep -r 'fn (.*)' src"]);
    let special = ["ls; ls", "ls | wc", "ls (touch x)", "ls *(e:x:)", "ls =ls", r"echo 'a\' b", "ls\nls", "echo $HOME"];
    assert_basis(&policy, Basis::Mode, &special);
    assert_basis(&policy, Basis::Mode, &["find . -delete", "touch x"]);
    let blocked = ["sudo ls", "ls (sudo id)", "true; and sudo ls", "if true; sudo ls; end", "cat ~/.ssh/config"];
    assert_basis(&policy, Basis::Blocked, &blocked);
}

#[test]
fn powershell_has_its_own_read_only_commands() {
    let policy = policy("", Syntax::PowerShell);
    let listed = [
        "Get-ChildItem -Recurse -Filter *.rs",
        r"get-content .\src\main.rs -TotalCount 20",
        r"cat 'docs\a b.md'",
        "Select-String -Pattern shutdown -Path README.md",
        "sls .ssh README.md",
        "Set-Location src",
        "git.exe status",
        "GIT show HEAD:README.md",
        "rg -n todo",
        "whoami",
    ];
    assert_basis(&policy, Basis::AllowList, &listed);
    let others = [
        "ls; ni x",
        "ls | ri",
        "echo (ni x)",
        "echo \"$(ni x)\"",
        "echo a > x",
        "echo @args",
        "echo ‘a’",
        "ls -OutVariable x",
        "cat env:TOKEN",
        r"ls \\server\share",
        "git log --% --output=x",
        "git diff --output=x",
        r".\git.exe status",
        "cd /tmp",
        "cd -Path:/tmp",
        "cd out*",
        "Get-Date -ov x",
        "Set-Date 1",
        "find . -name x",
        "curl -I localhost",
        "echo 'a; Stop-Computer'",
        r"Remove-Item -Recurse .\build",
    ];
    assert_basis(&policy, Basis::Mode, &others);
}

#[test]
fn powershell_has_its_own_blocks() {
    let blocked = [
        "Stop-Computer",
        "ls; STOP-PROCESS -Name x",
        "gps x | spps",
        "Sto`p-Computer",
        "& 'Stop-Computer'",
        "$x = Restart-Computer",
        "if ($true) { taskkill.exe /f /im x }",
        "echo \"a $(Stop-Computer)\"",
        "iex 'Stop-Computer'",
        "cmd /c shutdown /s",
        "bash -c 'sudo ls'",
        "Start-Process pwsh -Verb RunAs",
        r"Remove-Item -Recurse -Force C:\",
        "ri -r $HOME",
        "del * -Rec",
        "Format-Volume -DriveLetter D",
        "Clear-History",
        r"cat ~\.ssh\config",
        r"cat ~\*SH\config",
        r"cat ~\.ssh.\config",
        r"gc -Path:$env:USERPROFILE\.aws\credentials",
        r"gc a,keys\config",
        r"cd ~; cat .config\pct\config.yaml",
        r"echo x > ~\.config\pct\config.yaml",
        "pct.exe approve",
    ];
    assert_basis(&policy("", Syntax::PowerShell), Basis::Blocked, &blocked);
}

#[test]
fn cmd_has_its_own_read_only_commands_and_blocks() {
    let policy = policy("", Syntax::Cmd);
    let listed = ["dir /s /b *.rs", r"TYPE src\main.rs", "findstr /n /i shutdown README.md", "cd /d src", "git status"];
    assert_basis(&policy, Basis::AllowList, &listed);
    let others =
        ["dir & del x", "echo 'a & del x'", "echo %PATH%", "echo !x!", "echo a>x", "ls", "date 1", "cd ..\\.."];
    assert_basis(&policy, Basis::Mode, &others);
    let blocked = [
        "echo 'a & shutdown /s'",
        "shut^down /s",
        "@format C:",
        "rd/s/q .",
        r"del /S /Q C:\*.*",
        "if exist x taskkill /im x",
        "for %i in (a) do runas x",
        r"type %USERPROFILE%\.ssh\config",
        "powershell -NoProfile -Command Stop-Computer",
    ];
    assert_basis(&policy, Basis::Blocked, &blocked);
}
