//! What reads in PowerShell and in cmd. Flags are in lower case, and abbreviations are not on the list.

use super::{FlagStyle, ReadOnlyForm, read_only};

pub(super) const POWERSHELL: &[ReadOnlyForm] = &[
    cmdlet("Get-ChildItem, gci, ls, dir", "List a directory", &[ITEM, LISTING]),
    cmdlet("Get-Item, gi, Test-Path, Resolve-Path", "Look at a path", &[ITEM, "-pathtype= -relative"]),
    cmdlet("Get-Content, gc, cat, type", "Print files", &[ITEM, CONTENT]),
    cmdlet("Get-FileHash", "Checksum files", &[ITEM, "-algorithm="]),
    cmdlet("Select-String, sls", "Search text", &[ITEM, SEARCH]).pattern_unless("-pattern"),
    cmdlet("Get-Location, gl, pwd", "Print the working directory", &[""]),
    cmdlet("Set-Location, sl, cd, chdir", "Change to an allowed directory", &["-path=PATH -literalpath=PATH"]),
    cmdlet("Get-Command, gcm", "Find a command", &["-name= -all -syntax -commandtype="]).text(),
    cmdlet("Get-Process, gps, ps, Get-Service", "List processes or services", &["-name= -id=N"]).text(),
    cmdlet("Get-Date", "Print the time", &["-format= -uformat= -asutc"]).text(),
    cmdlet("Write-Output, echo", "Print text", &[""]).text(),
];

pub(super) const CMD: &[ReadOnlyForm] = &[
    command("dir", "List a directory", &["/a /ad /a-d /ah /b /c /d /l /n /o /od /on /os /q /s /t /w /x"]),
    command("type", "Print files", &[""]),
    command("tree", "Show a directory tree", &["/a /f"]),
    command("cd, chdir", "Change to an allowed directory", &["/d"]),
    command("where", "Find a command", &["/q /t"]).text(),
    command("ver", "Name the system", &[""]).no_operands(),
    command("echo", "Print text", &["*"]).text(),
];

/// Programs that come with Windows.
pub(super) const PROGRAMS: &[ReadOnlyForm] = &[
    command("findstr", "Search text", &["/b /e /l /r /s /i /x /v /n /m /o /p /c="]).pattern_unless("/c"),
    command("whoami", "Identify the user", &["/user /groups /priv /all"]).no_operands(),
    command("hostname, systeminfo", "Name the system", &[""]).no_operands(),
    command("tasklist", "List processes", &["/v /svc /nh /fi= /fo="]).no_operands(),
    command("ipconfig", "Show network interfaces", &["/all"]).no_operands(),
    read_only("netstat", "List sockets and routes", &["-a -n -o -r -s -e -p="]).text(),
    read_only("nslookup", "Look up DNS records", &["*"]).text(),
];

const fn cmdlet(names: &'static str, about: &'static str, flags: &'static [&'static str]) -> ReadOnlyForm {
    read_only(names, about, flags).style(FlagStyle::PowerShell)
}

const fn command(names: &'static str, about: &'static str, flags: &'static [&'static str]) -> ReadOnlyForm {
    read_only(names, about, flags).style(FlagStyle::Cmd)
}

const ITEM: &str = "-path=PATH -literalpath=PATH -filter= -include= -exclude= -force -erroraction=";
const LISTING: &str = "-recurse -r -depth=N -name -file -directory -hidden";
const CONTENT: &str = "-totalcount=N -head=N -first=N -tail=N -last=N -raw -wait -encoding=";
const SEARCH: &str =
    "-pattern= -simplematch -casesensitive -notmatch -allmatches -list -quiet -raw -context= -encoding=";
