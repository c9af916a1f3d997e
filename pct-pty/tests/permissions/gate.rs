//! The gate, as an embedder uses it.

use std::fs;
use std::path::PathBuf;
use std::sync::mpsc;

use pct_pty::config::Mode;
use pct_pty::gate::{Answer, Attempt, Caller, ConnectionState, Gate, Permit, Question, Refusal};
use pct_pty::permissions::{Basis, DirectoryRefused, Typing};
use pct_pty::{Error, ErrorCode, Grant, Places, Run, Session, Wait};
use serde_json::{Value, json};

use crate::Home;

const UNLISTED: &str = "touch made";

struct Fixture {
    home: Home,
    project: PathBuf,
    gate: Gate,
}

impl Fixture {
    fn new(mode: Mode) -> Self {
        let home = Home::new();
        let gate = Gate::new(Places::under(home.dir.join("pct")), home.config.clone(), &home.dir).mode(mode);
        Self { project: home.dir.join("project"), home, gate }
    }

    fn try_attempt(&self, caller: &Caller, attempt: &mut Attempt) -> Result<Permit, Refusal> {
        let rules = self.gate.rules(caller)?;
        self.gate.authorize(caller, &rules, attempt, &self.project)
    }

    fn authorize(&self, caller: &Caller, command: &str) -> Result<Permit, Refusal> {
        self.try_attempt(caller, &mut Attempt::new(command))
    }

    fn question_for(&self, caller: &Caller, command: &str) -> Question {
        match self.authorize(caller, command) {
            Err(Refusal::Ask(question)) => question,
            other => panic!("no question was asked: {other:?}"),
        }
    }

    fn session(&self) -> Session {
        let options = self.gate.session_options(&self.gate.config().unwrap());
        Session::open_with(&options.dir(&self.project)).unwrap()
    }

    /// The lines of the audit log, without their times.
    fn audit_log(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.home.dir.join("pct/audit.jsonl")).unwrap();
        let parse = |line| {
            let mut entry: Value = serde_json::from_str(line).unwrap();
            assert!(entry.as_object_mut().unwrap().remove("ts").is_some());
            entry
        };
        text.lines().map(parse).collect()
    }

    fn events(&self) -> Vec<Value> {
        self.audit_log().iter().map(|entry| entry["event"].clone()).collect()
    }
}

fn caller() -> Caller {
    Caller::new("test")
}

#[test]
fn a_listed_command_runs_with_its_grant_and_is_recorded() {
    let fixture = Fixture::new(Mode::Allowlist);
    let caller = caller().client(None);
    let session = fixture.session();

    let permit = fixture.authorize(&caller, "echo hello").unwrap();
    let follow = session.stream(permit.run(), &Wait::new()).unwrap();
    fixture.gate.record_start(&caller, &permit, Some(&follow.summary()));
    let outcome = follow.outcome().unwrap();
    fixture.gate.record_exit(&outcome);

    assert_eq!(outcome.output, "hello\n");
    assert_eq!(outcome.grant, Some(Grant::Listed));
    let log = fixture.audit_log();
    let run = json!({
        "event": "run", "via": "test", "client": null, "command": "echo hello", "directory": fixture.project,
        "decision": "allow", "basis": "allow_list", "reason": log[0]["reason"].as_str().unwrap(), "approvedBy": null,
        "session": outcome.session, "id": 1,
    });
    let exit = json!({
        "event": "exit", "session": outcome.session, "id": 1, "state": "done", "exitCode": 0,
        "durationMs": outcome.duration_ms,
    });
    assert_eq!(log, [run, exit]);
}

#[test]
fn a_refused_command_is_recorded_without_its_secrets() {
    let fixture = Fixture::new(Mode::AllowAll);
    let refusal = fixture.authorize(&caller(), "API_TOKEN=not-a-real-value cat ~/.ssh/id").unwrap_err();

    assert!(matches!(&refusal, Refusal::Denied(verdict) if verdict.basis == Basis::Blocked), "{refusal:?}");
    assert_eq!(Error::from(refusal).code, ErrorCode::Denied);
    let entry = &fixture.audit_log()[0];
    assert_eq!(entry["event"], "refused");
    assert!(entry["command"].as_str().unwrap().ends_with("cat ~/.ssh/id"));
    assert!(!entry.to_string().contains("not-a-real-value"), "{entry}");
}

#[test]
fn a_command_runs_only_in_an_allowed_directory() {
    let fixture = Fixture::new(Mode::AllowAll);
    let outside = fixture.home.dir.parent().unwrap();
    let refusal = fixture.try_attempt(&caller(), &mut Attempt::new("ls").directory(outside.to_owned())).unwrap_err();
    assert!(matches!(refusal, Refusal::Directory { cause: DirectoryRefused::Outside { .. }, .. }), "{refusal:?}");
    assert_eq!(fixture.audit_log()[0]["decision"], "deny");

    let permit = fixture.try_attempt(&caller(), &mut Attempt::new("pwd").directory(PathBuf::from(".."))).unwrap();
    assert_eq!(permit.directory(), fixture.home.dir);
    let output = fixture.session().run(permit.run()).unwrap().output;
    assert_eq!(output, format!("{}\n", fixture.home.dir.display()));
}

#[test]
fn an_answer_holds_for_its_own_question_and_connection() {
    let fixture = Fixture::new(Mode::Ask);
    let connection = ConnectionState::default();
    let asking = || caller().connection(&connection).can_ask(true);
    let question = fixture.question_for(&asking(), UNLISTED);

    let declining = asking().answered(question.clone(), Some(Answer::No));
    assert!(matches!(fixture.authorize(&declining, UNLISTED), Err(Refusal::Declined)));

    let approving = asking().answered(question, Some(Answer::Yes));
    assert!(matches!(fixture.authorize(&approving, "touch other"), Err(Refusal::Ask(_))));
    assert!(fixture.authorize(&approving, UNLISTED).is_ok());
    assert!(fixture.authorize(&asking(), UNLISTED).is_ok());

    let stranger = caller().connection(&ConnectionState::default()).can_ask(true);
    assert!(matches!(fixture.authorize(&stranger, UNLISTED), Err(Refusal::Ask(_))));
}

#[test]
fn a_question_that_nobody_answers_waits_and_then_permits_one_attempt() {
    let fixture = Fixture::new(Mode::Ask);
    let question = fixture.question_for(&caller().can_ask(true), UNLISTED);
    let dismissing = caller().can_ask(true).answered(question.clone(), None);
    assert!(matches!(fixture.authorize(&dismissing, UNLISTED), Err(Refusal::Pending)));

    let requests = fixture.gate.pending_requests().unwrap();
    assert_eq!(requests.len(), 1);
    assert_eq!(requests[0].question, question);
    fixture.gate.settle(&requests[0], Answer::Yes).unwrap();

    let mut attempt = Attempt::new(UNLISTED);
    assert!(fixture.try_attempt(&caller(), &mut attempt).is_ok());
    assert!(fixture.try_attempt(&caller(), &mut attempt).is_ok(), "the same attempt may go to another shell");
    assert!(matches!(fixture.authorize(&caller(), UNLISTED), Err(Refusal::Pending)));
    assert_eq!(fixture.events(), ["pending", "approved", "pending"]);
}

#[test]
fn a_stored_request_can_be_approved_for_good() {
    let fixture = Fixture::new(Mode::Ask);
    let stored = json!([{
        "question": { "run": { "command": UNLISTED, "directory": fixture.project } },
        "config": fixture.home.config.path(), "at": jiff::Timestamp::now().as_second(), "permitted": false,
    }]);
    fixture.home.write("pct/pending.json", &stored.to_string());

    let requests = fixture.gate.pending_requests().unwrap();
    assert_eq!(json!(requests), stored);
    fixture.gate.settle(&requests[0], Answer::Always).unwrap();

    assert_eq!(fixture.home.config.load().unwrap().approved_commands, [UNLISTED]);
    assert!(fixture.authorize(&caller(), UNLISTED).is_ok());
    let approved = json!({
        "event": "approved", "command": UNLISTED, "directory": fixture.project,
        "approvedBy": "terminal", "forGood": true,
    });
    assert_eq!(fixture.audit_log(), [approved]);
}

#[test]
fn only_a_looser_mode_needs_approval() {
    let fixture = Fixture::new(Mode::Ask);
    let connected = caller().connection(&ConnectionState::default());
    let mode_of = |caller: &Caller| fixture.gate.rules(caller).unwrap().policy.mode();

    assert!(matches!(fixture.gate.change_mode(&connected, Mode::AllowAll, false), Err(Refusal::Pending)));
    // The config's own mode is allowlist, so saving the gate's would loosen it.
    assert!(matches!(fixture.gate.change_mode(&connected, Mode::Ask, true), Err(Refusal::Pending)));
    assert_eq!(mode_of(&connected), Mode::Ask);

    let change = fixture.gate.change_mode(&connected, Mode::Allowlist, false).unwrap();
    assert_eq!(change.previous, Mode::Ask);
    assert_eq!(mode_of(&connected), Mode::Allowlist);
    assert_eq!(mode_of(&caller()), Mode::Ask);
}

#[test]
fn typing_and_stopping_depend_on_the_grant() {
    let fixture = Fixture::new(Mode::Allowlist);
    let gate = &fixture.gate;
    let session = fixture.session();
    let start = |run: Run| {
        session.send(run).unwrap();
        session.status().unwrap()
    };

    let status = start(Run::new("cat").grant(Grant::Pager));
    let pager = status.running().unwrap();
    assert!(gate.authorize_input(&caller(), pager, Some("q"), &[]).is_ok());
    assert!(matches!(gate.authorize_input(&caller(), pager, Some("!ls\r"), &[]), Err(Refusal::Input(Typing::Paging))));
    assert!(gate.authorize_stop(&caller(), &status, false).is_ok());
    session.stop(pager.id).unwrap();

    let status = start(Run::new("cat"));
    let typed = gate.authorize_input(&caller(), status.running().unwrap(), Some("q"), &[]);
    assert!(matches!(typed, Err(Refusal::ForeignCommand { .. })));
    assert!(matches!(gate.authorize_stop(&caller(), &status, true), Err(Refusal::ForeignCommand { .. })));
    assert_eq!(fixture.events(), ["refused", "stop"]);
}

#[test]
fn an_audit_log_that_cannot_be_written_is_reported_and_stops_nothing() {
    let mut fixture = Fixture::new(Mode::Allowlist);
    fs::create_dir_all(fixture.home.dir.join("pct/audit.jsonl")).unwrap();
    let (sender, warnings) = mpsc::channel();
    fixture.gate = fixture.gate.on_warning(move |warning| sender.send(warning.to_owned()).unwrap());

    let permit = fixture.authorize(&caller(), "ls").unwrap();
    fixture.gate.record_start(&caller(), &permit, None);

    assert!(warnings.try_recv().unwrap().starts_with("the audit log is missing a line"));
}
