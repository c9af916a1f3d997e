//! Packs the relocations of `pct` where the system can load that.
//!
//! Each call of pct is a new process, which reads all of them. Packed, they take a few pages and not a hundred.

use std::process::Command;

/// The first glibc that understands `DT_RELR`.
const FIRST_GLIBC: (u32, u32) = (2, 36);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| std::env::var(name).unwrap_or_default();
    let is_for_this_machine = setting("TARGET") == setting("HOST");
    if is_for_this_machine && glibc_version().is_some_and(|version| version >= FIRST_GLIBC) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_version() -> Option<(u32, u32)> {
    let answer = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let answer = String::from_utf8_lossy(&answer.stdout);
    let mut numbers = answer.trim().strip_prefix("glibc ")?.split('.');
    let major = numbers.next()?.parse().ok()?;
    let minor = numbers.next()?.parse().ok()?;
    Some((major, minor))
}
