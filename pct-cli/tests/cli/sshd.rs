//! A real sshd on loopback, with keys and settings of its own.

use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::Stdio;

use crate::child::ChildGuard;
use crate::support::{Fixture, PCT};

/// The name under which the fixture's `ssh` knows the server.
pub const HOST: &str = "far";
const SSHD: &str = "/usr/sbin/sshd";

/// Lets this user in, with the fixture's `HOME` and `PCT_HOME` and with `pct` in `PATH`. It stops when dropped.
pub struct Sshd(ChildGuard);

impl Sshd {
    /// Also puts an `ssh` first in the fixture's `PATH` that reads `ROOT/ssh/config`, and none of the user's files.
    pub fn start(fixture: &Fixture) -> Self {
        let folder = fixture.root.join("ssh");
        let at = folder.display();
        fixture.sh(&format!("mkdir {at}; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f {at}/$key; done"));
        let ssh = fixture.sh("command -v ssh");
        fixture.write(fixture.root.join("bin/ssh"), &format!("#!/bin/sh\nexec {} -F {at}/config \"$@\"\n", ssh.trim()));
        fixture.write(folder.join("known_hosts"), &format!("{HOST} {}", fixture.sh(&format!("cat {at}/host.pub"))));
        // Another test may take a free port before sshd does.
        let (sshd, port) = (0..5).find_map(|_| Self::listen(fixture, &folder)).expect("sshd does not start");
        let config = format!(
            "Host {HOST}\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {HOST}\nUserKnownHostsFile {at}/known_hosts\n\
             GlobalKnownHostsFile none\nIdentityFile {at}/user\nIdentitiesOnly yes\nBatchMode yes\nLogLevel ERROR\n"
        );
        fixture.write(folder.join("config"), &config);
        sshd
    }

    /// The listening process. Each connection is a child of it.
    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    fn listen(fixture: &Fixture, folder: &Path) -> Option<(Self, u16)> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let at = folder.display();
        let programs = Path::new(PCT).parent().unwrap().display();
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {at}/host\nAuthorizedKeysFile {at}/user.pub\nPidFile none\n\
             AuthenticationMethods publickey\nStrictModes no\nUsePAM no\nPermitUserRC no\nPrintMotd no\n\
             PrintLastLog no\nSetEnv HOME={} PCT_HOME={} PATH={programs}:/usr/bin:/bin LANG=C.UTF-8\n",
            fixture.home.display(),
            fixture.state.display(),
        );
        let config = fixture.write(folder.join("sshd_config"), &config);
        let mut command = fixture.program(SSHD);
        command.args(["-D", "-e", "-f"]).arg(config).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut sshd = Self(ChildGuard::spawn(&mut command));
        let mut log = BufReader::new(sshd.0.stderr.take().unwrap()).lines().map_while(Result::ok);
        loop {
            // The log ends if sshd cannot have the port.
            let line = log.next()?;
            eprintln!("sshd: {line}");
            if line.starts_with("Server listening") {
                break;
            }
        }
        std::thread::spawn(move || {
            for line in log {
                eprintln!("sshd: {line}");
            }
        });
        Some((sshd, port))
    }
}

#[test]
#[ignore = "needs sshd"]
fn the_server_lets_the_test_in_until_it_is_dropped() {
    let fixture = Fixture::new();
    let sshd = Sshd::start(&fixture);
    let printed = fixture.sh(&format!("ssh {HOST} 'echo $HOME; command -v pct'"));
    assert_eq!(printed, format!("{}\n{PCT}\n", fixture.home.display()));
    let pid = sshd.pid();
    drop(sshd);
    assert!(!fixture.is_alive(pid));
}
