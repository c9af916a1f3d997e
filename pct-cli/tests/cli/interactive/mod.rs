//! Programs that ask, run for ever, or take over the screen.

mod busy;
mod ending;
mod programs;
mod questions;
mod typing;
