//! The TCP ports that processes listen on.

use std::mem::offset_of;

use windows_sys::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, NO_ERROR};
use windows_sys::Win32::NetworkManagement::IpHelper::{
    GetExtendedTcpTable, MIB_TCP6ROW_OWNER_PID, MIB_TCPROW_OWNER_PID, TCP_TABLE_OWNER_PID_LISTENER,
};
use windows_sys::Win32::Networking::WinSock::{AF_INET, AF_INET6};

use crate::sys::Pid;

const WORD: usize = size_of::<u32>();

/// Where one address family's table has its fields, in bytes. A table is a count and then its rows.
struct RowLayout {
    family: u16,
    size: usize,
    port: usize,
    owner: usize,
}

const LAYOUTS: [RowLayout; 2] = [
    RowLayout {
        family: AF_INET,
        size: size_of::<MIB_TCPROW_OWNER_PID>(),
        port: offset_of!(MIB_TCPROW_OWNER_PID, dwLocalPort),
        owner: offset_of!(MIB_TCPROW_OWNER_PID, dwOwningPid),
    },
    RowLayout {
        family: AF_INET6,
        size: size_of::<MIB_TCP6ROW_OWNER_PID>(),
        port: offset_of!(MIB_TCP6ROW_OWNER_PID, dwLocalPort),
        owner: offset_of!(MIB_TCP6ROW_OWNER_PID, dwOwningPid),
    },
];

pub(crate) fn listening_ports(processes: &[Pid]) -> Vec<u16> {
    let mut ports = Vec::new();
    for layout in LAYOUTS {
        let table = listeners(layout.family);
        let Some((&count, rows)) = table.split_first() else { continue };
        for row in rows.chunks_exact(layout.size / WORD).take(count as usize) {
            if processes.contains(&Pid(row[layout.owner / WORD])) {
                // The port is in the low 16 bits, in network byte order.
                ports.push(u16::from_be(row[layout.port / WORD] as u16));
            }
        }
    }
    ports
}

/// The family's table of listening sockets. It is empty if the system does not have that family.
fn listeners(family: u16) -> Vec<u32> {
    /// The table may grow between the call that gives its size and the next.
    const MAX_ATTEMPTS: usize = 4;
    let mut table = vec![0_u32; 1024];
    for _ in 0..MAX_ATTEMPTS {
        let mut size = size_of_val(table.as_slice()) as u32;
        let buffer = table.as_mut_ptr().cast();
        // SAFETY: the buffer has `size` bytes, and the alignment of the table's fields.
        match unsafe { GetExtendedTcpTable(buffer, &mut size, 0, family.into(), TCP_TABLE_OWNER_PID_LISTENER, 0) } {
            NO_ERROR => return table,
            ERROR_INSUFFICIENT_BUFFER => table.resize((size as usize).div_ceil(WORD), 0),
            _ => break,
        }
    }
    Vec::new()
}
