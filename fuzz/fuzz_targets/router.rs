//! Tasks are pieces of the message, in order, and "do not" always wins.
#![no_main]

use pct_core::route::{Intent, intent, publish_intent, tasks};

libfuzzer_sys::fuzz_target!(|message: &str| {
    let mut taken = 0;
    for task in tasks(message, |name| name.len() % 3 == 0) {
        assert!(task.project.is_some() || !task.instruction.is_empty());
        assert_ne!(task.project, Some(""));
        for piece in task.project.into_iter().chain([task.instruction]).filter(|piece| !piece.is_empty()) {
            let start = piece.as_ptr().addr() - message.as_ptr().addr();
            assert!(start >= taken);
            taken = start + piece.len();
        }
        let asked = publish_intent(task.instruction);
        assert!(asked.commit || !asked.push);
    }
    intent(message);
    assert!(matches!(intent(&format!("{message}。不要执行，只分析")), Intent::Forbidden(_)));
    assert!(!publish_intent(&format!("{message}. Don't push")).push);
    assert!(!publish_intent(&format!("{message}。不要提交")).commit);
});
