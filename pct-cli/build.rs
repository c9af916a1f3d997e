//! Links `pct` at a fixed address on Linux.
//!
//! Relocating the tables of regex, MCP and HTTP code would slow every call, and nearly double an idle server's
//! memory. Libraries, heap and stack still get random addresses. Setting `PCT_PIE` leaves the linker's default.

fn main() {
    println!("cargo::rerun-if-env-changed=PCT_PIE");
    let setting = |name| std::env::var(name).unwrap_or_default();
    let is_static = setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if setting("TARGET").ends_with("-linux-gnu") && !is_static && setting("PCT_PIE").is_empty() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
