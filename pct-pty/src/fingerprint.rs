//! Short names for paths.

use std::path::Path;

const FNV_OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x100_0000_01b3;

/// A short name for a path. It is the 64-bit FNV-1a hash, because it has to be the same in every release.
pub(crate) fn fingerprint(path: impl AsRef<Path>) -> String {
    let mut hash = FNV_OFFSET_BASIS;
    for &byte in path.as_ref().as_os_str().as_encoded_bytes() {
        hash ^= u64::from(byte);
        hash = hash.wrapping_mul(FNV_PRIME);
    }
    format!("{hash:016x}")
}
