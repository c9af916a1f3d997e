//! Each stage of pct on its own, with no second process in the way.

#![expect(missing_docs, reason = "criterion's macro makes a public function")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pct_benches::{SCRIPTS, Workload, default_policy, stage};
use pct_pty::{Log, Options, Session};

const BYTES: usize = 2 << 20;

fn bytes(criterion: &mut Criterion) {
    let inputs = Workload::ALL.map(|workload| (workload, workload.generate(BYTES).on_terminal()));
    for (name, run) in stage::ALL {
        let mut group = criterion.benchmark_group(name);
        for (workload, input) in &inputs {
            group.throughput(Throughput::BytesDecimal(input.len() as u64));
            group.bench_function(workload.name(), |bencher| bencher.iter(|| run(black_box(input))));
        }
        group.finish();
    }
}

fn verdicts(criterion: &mut Criterion) {
    let home = tempfile::tempdir().expect("a scratch folder");
    let policy = default_policy(home.path()).expect("the default policy");
    for (name, script) in SCRIPTS {
        let judge = || policy.judge(black_box(script), home.path());
        criterion.bench_function(&format!("verdict/{name}"), |bencher| bencher.iter(judge));
    }
}

fn session(criterion: &mut Criterion) {
    let home = tempfile::tempdir().expect("a scratch folder");
    let sample = Workload::Log.generate(BYTES);
    std::fs::write(home.path().join("log"), &sample.printed).expect("room for the workload");
    let options = Options::new().shell("bash").startup_files(false).dir(home.path()).env("HOME", home.path());
    let open = || Session::open_with(&options).expect("a session");

    let mut group = criterion.benchmark_group("session");
    group.bench_function("open, run and close", |bencher| bencher.iter(|| open().run("true").expect("a result")));
    let session = open();
    group.bench_function("round trip", |bencher| bencher.iter(|| session.run("true").expect("a result")));
    let id = session.run("cat log").expect("a result").id;
    let read = |log: Log| session.log(&log.id(id).max_output(0)).expect("the log");
    group.bench_function("journal tail", |bencher| bencher.iter(|| read(Log::new().tail(20))));
    group.throughput(Throughput::BytesDecimal(sample.printed.len() as u64));
    group.bench_function("journal replay", |bencher| bencher.iter(|| read(Log::new())));
    group.finish();
}

criterion_group! {
    name = stages;
    config = Criterion::default()
        .sample_size(20)
        .warm_up_time(std::time::Duration::from_millis(300))
        .measurement_time(std::time::Duration::from_secs(1));
    targets = bytes, verdicts, session
}
criterion_main!(stages);
