//! Persistent shells that return exact output and exit codes.
