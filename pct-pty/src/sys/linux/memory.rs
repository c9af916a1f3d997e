//! Keeping a server's heap small. glibc holds on to freed memory, which musl gives back by itself.

/// Makes all threads share one heap. Only that one can be shrunk, and each other would keep pages of its own.
pub(in crate::sys) fn use_one_heap() {
    // SAFETY: the call takes only numbers, and no other thread runs yet.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1)
    };
}

/// Gives the heap's free pages back to the system.
pub(crate) fn return_free_memory() {
    // SAFETY: the call takes only a number, and locks the heap.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}
