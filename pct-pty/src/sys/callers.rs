//! Who started this process, and who is at the other end of a TCP connection.

use std::net::SocketAddr;

use super::Pid;

/// This process's parent, its parent and so on.
#[cfg(unix)]
pub(crate) fn ancestors() -> Vec<Pid> {
    // Reused ids could form a loop.
    const MAX_DEPTH: usize = 1024;
    let parent = |pid: &Pid| super::kernel::process(*pid).map(|process| process.parent);
    std::iter::successors(parent(&Pid(std::process::id())), parent).take(MAX_DEPTH).collect()
}

/// On Windows the id of a parent that has ended may belong to another process by now, so none is given.
#[cfg(windows)]
pub(crate) fn ancestors() -> Vec<Pid> {
    Vec::new()
}

/// Whether this user owns the socket at `peer` that is connected to `local`. None if the system does not say.
#[cfg(target_os = "linux")]
pub(crate) fn owns_peer(local: SocketAddr, peer: SocketAddr) -> Option<bool> {
    // The kernel can skip a row while other sockets come and go, so each table is read up to three times.
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].repeat(3);
    let owner = tables.iter().find_map(|path| table::owner(&std::fs::read_to_string(path).ok()?, peer, local))?;
    Some(owner == rustix::process::geteuid().as_raw())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn owns_peer(_local: SocketAddr, _peer: SocketAddr) -> Option<bool> {
    None
}

#[cfg(target_os = "linux")]
mod table {
    use std::net::{IpAddr, SocketAddr};

    /// The user of the socket at `from` that is connected to `to`.
    pub(super) fn owner(table: &str, from: SocketAddr, to: SocketAddr) -> Option<u32> {
        let is_address =
            |field, wanted: SocketAddr| address(field) == Some((wanted.ip().to_canonical(), wanted.port()));
        for row in table.lines() {
            let fields: Vec<&str> = row.split_ascii_whitespace().collect();
            let [_, local, remote, _, _, _, _, user, _, inode, ..] = fields[..] else { continue };
            // A socket that was closed has no inode, and may be shown as root's.
            if inode != "0" && is_address(local, from) && is_address(remote, to) {
                return user.parse().ok();
            }
        }
        None
    }

    /// An address is written as 32-bit words in the machine's byte order.
    fn address(field: &str) -> Option<(IpAddr, u16)> {
        let (words, port) = field.split_once(':')?;
        let mut bytes = Vec::with_capacity(16);
        for start in (0..words.len()).step_by(8) {
            bytes.extend(u32::from_str_radix(words.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
        }
        let ip = match <[u8; 4]>::try_from(&bytes[..]) {
            Ok(short) => IpAddr::from(short),
            Err(_) => IpAddr::from(<[u8; 16]>::try_from(&bytes[..]).ok()?),
        };
        Some((ip.to_canonical(), u16::from_str_radix(port, 16).ok()?))
    }

    #[test]
    fn only_the_callers_own_open_socket_names_its_user() {
        let ip = format!("{:08X}", u32::from_ne_bytes([127, 0, 0, 1]));
        let row = |from, to, user, inode| format!("0: {ip}:{from} {ip}:{to} 01 0:0 00:0 0 {user} 0 {inode} 1\n");
        let caller = "127.0.0.1:4096".parse().unwrap();
        let server = "[::ffff:127.0.0.1]:8192".parse().unwrap();
        let accepted = row("2000", "1000", 0, 7);
        assert_eq!(owner(&(accepted.clone() + &row("1000", "2000", 1001, 8)), caller, server), Some(1001));
        assert_eq!(owner(&(accepted + &row("1000", "2000", 0, 0)), caller, server), None);
    }
}
