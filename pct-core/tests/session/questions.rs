//! Noticing a wait for input.

use pct_core::command::Discipline;
use pct_core::session::{Effect, Probe, ProbeStep};

use crate::simulation::{Simulation, World, ms};

fn questions(simulation: &Simulation) -> Vec<(&str, bool)> {
    let mut questions = Vec::new();
    for effect in &simulation.effects {
        if let Effect::Question { prompt, is_secret, .. } = effect {
            questions.push((prompt.as_str(), *is_secret));
        }
    }
    questions
}

#[test]
fn probes_come_soon_after_output_and_then_less_often() {
    let (mut simulation, _) = Simulation::running();
    let began = simulation.now;
    let mut times = Vec::new();
    for _ in 0..21 {
        simulation.pass(simulation.machine.next_probe() - simulation.now);
        simulation.probe();
        times.push((simulation.now - began).as_millis());
    }
    assert_eq!(times[..3], [20, 75, 130]);
    assert_eq!(times[17..], [955, 1010, 1160, 1310]);
}

#[test]
fn output_that_never_pauses_does_not_put_the_probe_off() {
    let (mut simulation, _) = Simulation::running();
    let began = simulation.now;
    while simulation.machine.next_probe() > simulation.now {
        simulation.pass(ms(1));
        simulation.output(".");
    }
    assert_eq!(simulation.now - began, ms(150));
}

#[test]
fn a_question_stands_until_output_comes_and_is_announced_once_for_each_answer() {
    let (mut simulation, _) = Simulation::running();
    simulation.world = World::reading("Name: ");
    simulation.probe();
    assert_eq!(simulation.machine.prompt(), Some("Name: "));
    simulation.output("\rName: ");
    assert_eq!(simulation.machine.prompt(), None);
    simulation.probe();
    assert_eq!(questions(&simulation), [("Name: ", false)]);

    simulation.update(|machine, now| machine.handle_input(b"\r", now));
    simulation.probe();
    simulation.world = World { discipline: Discipline { canonical: true, echo: false }, ..World::reading("Key: ") };
    simulation.probe();
    assert_eq!(questions(&simulation), [("Name: ", false), ("Name: ", false), ("Key: ", true)]);
}

#[test]
fn a_read_that_is_over_or_answered_within_the_confirmation_is_no_question() {
    let interruptions: [fn(&mut Simulation); 3] = [
        |simulation| simulation.world = World::default(),
        |simulation| simulation.update(|machine, now| machine.handle_input(b"y\r", now)),
        |simulation| simulation.prompt(0),
    ];
    for interrupt in interruptions {
        let (mut simulation, _) = Simulation::running();
        simulation.world = World::reading("Go on? ");
        let mut probe = simulation.update(Probe::begin);
        assert_eq!(simulation.step_probe(&mut probe), ProbeStep::Sample);
        assert_eq!(simulation.step_probe(&mut probe), ProbeStep::Sleep(simulation.now + ms(12)));
        interrupt(&mut simulation);
        simulation.pass(ms(12));
        while simulation.step_probe(&mut probe) != ProbeStep::Done {}
        assert_eq!(simulation.machine.prompt(), None);
    }
}
