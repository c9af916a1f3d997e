//! The TCP ports that processes listen on.

use std::ffi::c_int;
use std::mem::offset_of;
use std::ptr::null_mut;

use crate::sys::Pid;

/// `PROC_PIDFDSOCKETINFO`, `SOCKINFO_TCP` and `TSI_S_LISTEN` of `sys/proc_info.h`, which the libc crate leaves out.
const SOCKET_INFO: c_int = 3;
const KIND_TCP: c_int = 2;
const STATE_LISTENING: c_int = 1;

/// `socket_fdinfo` as it is for a TCP socket of either family, with only the fields that are read.
#[repr(C)]
struct SocketInfo {
    file_and_socket: [u64; 32],
    kind: c_int,
    reserved: u32,
    foreign_port: c_int,
    /// The low 16 bits, in network byte order.
    local_port: c_int,
    addresses: [u64; 9],
    state: c_int,
    /// The kernel refuses a buffer that is smaller than the largest kind of socket needs.
    rest: [u32; 256],
}

const _: () = assert!(offset_of!(SocketInfo, local_port) == 268 && offset_of!(SocketInfo, state) == 344);

pub(crate) fn listening_ports(processes: &[Pid]) -> Vec<u16> {
    let mut ports = Vec::new();
    for &pid in processes {
        ports.extend(sockets(pid).into_iter().filter_map(|socket| listening_port(pid, socket)));
    }
    ports
}

/// The descriptors of the process that are sockets.
fn sockets(pid: Pid) -> Vec<c_int> {
    /// Room for descriptors that are opened between the two calls.
    const SPARE: usize = 64;
    let count = |bytes: c_int| usize::try_from(bytes).unwrap_or(0) / size_of::<libc::proc_fdinfo>();
    let pid = pid.0.cast_signed();
    // SAFETY: with no buffer, the call only gives the size that one needs.
    let needed = unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, null_mut(), 0) };
    let mut descriptors = vec![libc::proc_fdinfo { proc_fd: 0, proc_fdtype: 0 }; count(needed) + SPARE];
    let size = size_of_val(descriptors.as_slice()) as c_int;
    // SAFETY: the buffer has that size.
    let filled = unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, descriptors.as_mut_ptr().cast(), size) };
    descriptors.truncate(count(filled));
    descriptors.retain(|descriptor| descriptor.proc_fdtype == libc::PROX_FDTYPE_SOCKET.cast_unsigned());
    descriptors.iter().map(|descriptor| descriptor.proc_fd).collect()
}

fn listening_port(pid: Pid, socket: c_int) -> Option<u16> {
    let size = size_of::<SocketInfo>() as c_int;
    // SAFETY: the structure holds only integers, so any bytes are valid, and the call is told its size.
    let (filled, info) = unsafe {
        let mut info: SocketInfo = std::mem::zeroed();
        (libc::proc_pidfdinfo(pid.0.cast_signed(), socket, SOCKET_INFO, (&raw mut info).cast(), size), info)
    };
    let is_listening = filled > 0 && info.kind == KIND_TCP && info.state == STATE_LISTENING;
    is_listening.then(|| u16::from_be(info.local_port as u16))
}
