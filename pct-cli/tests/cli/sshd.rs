//! A real sshd on loopback, with keys and settings of its own.

use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Child, Stdio};

use crate::lab::{Lab, PCT};

/// The name under which the lab's `ssh` knows the server.
pub const HOST: &str = "far";
const SSHD: &str = "/usr/sbin/sshd";

/// Lets this user in, with the lab's `HOME` and `PCT_HOME` and with `pct` in `PATH`. It stops when dropped.
pub struct Sshd(Child);

impl Sshd {
    /// Also puts an `ssh` first in the lab's `PATH` that reads `ROOT/ssh/config`, and none of the user's files.
    pub fn start(lab: &Lab) -> Self {
        let folder = lab.root.join("ssh");
        let at = folder.display();
        lab.sh(&format!("mkdir {at}; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f {at}/$key; done"));
        let ssh = lab.sh("command -v ssh");
        lab.write(lab.root.join("bin/ssh"), &format!("#!/bin/sh\nexec {} -F {at}/config \"$@\"\n", ssh.trim()));
        lab.write(folder.join("known_hosts"), &format!("{HOST} {}", lab.sh(&format!("cat {at}/host.pub"))));
        // Another test may take a free port before sshd does.
        let (sshd, port) = (0..5).find_map(|_| Self::listen(lab, &folder)).expect("sshd does not start");
        let config = format!(
            "Host {HOST}\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {HOST}\nUserKnownHostsFile {at}/known_hosts\n\
             GlobalKnownHostsFile none\nIdentityFile {at}/user\nIdentitiesOnly yes\nBatchMode yes\nLogLevel ERROR\n"
        );
        lab.write(folder.join("config"), &config);
        sshd
    }

    /// The listening process. Each connection is a child of it.
    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    fn listen(lab: &Lab, folder: &Path) -> Option<(Self, u16)> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let (at, programs) = (folder.display(), Path::new(PCT).parent().unwrap().display());
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {at}/host\nAuthorizedKeysFile {at}/user.pub\nPidFile none\n\
             AuthenticationMethods publickey\nStrictModes no\nUsePAM no\nPermitUserRC no\nPrintMotd no\n\
             PrintLastLog no\nSetEnv HOME={} PCT_HOME={} PATH={programs}:/usr/bin:/bin LANG=C.UTF-8\n",
            lab.home.display(),
            lab.state.display(),
        );
        let config = lab.write(folder.join("sshd_config"), &config);
        let mut command = lab.program(SSHD);
        command.args(["-D", "-e", "-f"]).arg(config).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut sshd = Self(command.spawn().expect("sshd is not installed"));
        let mut log = BufReader::new(sshd.0.stderr.take().unwrap()).lines().map_while(Result::ok);
        log.by_ref().inspect(|line| eprintln!("sshd: {line}")).find(|line| line.starts_with("Server listening"))?;
        std::thread::spawn(move || log.for_each(|line| eprintln!("sshd: {line}")));
        Some((sshd, port))
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs sshd"]
fn the_server_lets_the_lab_in_until_it_is_dropped() {
    let lab = Lab::new();
    let sshd = Sshd::start(&lab);
    assert_eq!(lab.sh(&format!("ssh {HOST} 'echo $HOME; command -v pct'")), format!("{}\n{PCT}\n", lab.home.display()));
    let pid = sshd.pid();
    drop(sshd);
    assert!(!lab.is_alive(pid));
}
