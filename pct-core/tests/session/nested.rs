//! Commands in a shell that the running command has opened.

use pct_core::command::CommandId;
use pct_core::keys::{CTRL_BACKSLASH, CTRL_C};
use pct_core::session::{Force, HandshakeId, HandshakeOutcome, Loss, StopStep};

use crate::simulation::{Simulation, command, ms};
use crate::stopping::stop;

/// The mark with which a POSIX shell answers the probe.
pub const HERE: &str = r"\\";

fn begin(simulation: &mut Simulation) -> HandshakeId {
    simulation.update(|machine, now| machine.handle_nested_submit(command("uname"), now))
}

fn start(simulation: &mut Simulation) -> CommandId {
    let handshake = begin(simulation);
    for mark in [HERE, "L", "S"] {
        simulation.output("echo of what pct typed\r\n");
        simulation.nested_mark(mark);
    }
    match simulation.machine.take_handshake_outcome(handshake) {
        Some(HandshakeOutcome::Started(id)) => id,
        outcome => panic!("{outcome:?}"),
    }
}

#[test]
fn the_handshake_is_hidden_and_the_outer_command_is_current_again_afterwards() {
    let (mut simulation, outer) = Simulation::running();
    let inner = start(&mut simulation);
    simulation.output("Linux\r\n");
    simulation.nested_mark("O");
    simulation.output("echo of the sentinel");
    simulation.nested_mark("E;1;4");
    assert_eq!(simulation.result(inner), Some(Ok(4)));
    assert_eq!(simulation.machine.lifecycle().current(), Some(outer));
    let shown = simulation.shown();
    assert!(shown.contains("uname") && shown.ends_with("Linux\r\n") && !shown.contains("echo of"), "{shown:?}");
    assert!(!simulation.machine.is_in_handshake());
}

#[test]
fn what_a_program_that_is_no_shell_made_of_the_probe_is_shown_after_five_seconds() {
    let (mut simulation, _) = Simulation::running();
    let handshake = begin(&mut simulation);
    simulation.output("SyntaxError\r\n");
    simulation.pass(ms(4_999));
    assert_eq!(simulation.machine.take_handshake_outcome(handshake), None);
    assert_eq!(simulation.shown(), "");
    simulation.pass(ms(1));
    assert_eq!(simulation.machine.take_handshake_outcome(handshake), Some(HandshakeOutcome::Failed));
    assert_eq!(simulation.shown(), "SyntaxError\r\n");
}

#[test]
fn a_shell_that_has_answered_is_interrupted_only_after_thirty_silent_seconds() {
    let (mut simulation, _) = Simulation::running();
    let handshake = begin(&mut simulation);
    simulation.nested_mark(HERE);
    simulation.pass(ms(29_000));
    simulation.output(".");
    simulation.pass(ms(29_999));
    assert_eq!(simulation.machine.take_handshake_outcome(handshake), None);
    simulation.pass(ms(1));
    assert_eq!(simulation.machine.take_handshake_outcome(handshake), Some(HandshakeOutcome::Failed));
    assert!(simulation.typed().ends_with(char::from(CTRL_C)));
}

#[test]
fn the_end_of_the_outer_command_ends_what_runs_inside_it_and_any_handshake() {
    let (mut simulation, outer) = Simulation::running();
    let inner = start(&mut simulation);
    let handshake = begin(&mut simulation);
    simulation.prompt(255);
    assert_eq!(simulation.result(inner), Some(Ok(255)));
    assert_eq!(simulation.result(outer), Some(Ok(255)));
    assert_eq!(simulation.machine.take_handshake_outcome(handshake), Some(HandshakeOutcome::Failed));
}

#[test]
fn a_nested_command_that_ignores_every_key_is_lost_and_the_outer_one_goes_on() {
    let (mut simulation, outer) = Simulation::running();
    let inner = start(&mut simulation);
    let steps = stop(&mut simulation, inner, |_, _| {});
    let expected = [
        (2000, StopStep::SignalOrType(Force::Terminate, CTRL_C)),
        (4000, StopStep::SignalOrType(Force::Kill, CTRL_BACKSLASH)),
        (6000, StopStep::Ended),
    ];
    assert_eq!(steps, expected);
    assert!(simulation.typed().ends_with(char::from(CTRL_C)));
    assert_eq!(simulation.result(inner), Some(Err(Loss::NestedShellSilent)));
    assert_eq!(simulation.result(outer), None);
}
