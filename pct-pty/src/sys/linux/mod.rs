//! What only Linux offers: `/proc`, subreapers, process descriptors and abstract sockets.

mod processes;
mod sockets;
mod waiting;

pub(crate) use processes::image;
pub(super) use processes::{adopt_orphans, close_inherited_on_exec, has_variable, process, processes, signal};
pub(super) use sockets::{beacon_address, beacons, connect_beacon, peer_user, through_short_path};
pub(super) use waiting::wait_of;
