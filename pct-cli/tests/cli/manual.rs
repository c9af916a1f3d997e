//! The READMEs and `docs/` agree with the program and with each other.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Fixture, PCT, run_to_end};

const READMES: [&str; 2] = ["README.md", "README.zh-CN.md"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The text of a page that is outside code fences.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("\n```").step_by(2).collect()
}

/// The code blocks of a page. Each starts with the name of its language.
fn code_blocks(page: &Path) -> Vec<String> {
    fs::read_to_string(page).unwrap().split("\n```").skip(1).step_by(2).map(str::to_owned).collect()
}

/// The anchors that GitHub makes of a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let mut anchors = Vec::new();
    for heading in prose(page).lines().filter(|line| line.starts_with('#')) {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        anchors.push(words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""));
    }
    anchors
}

#[test]
fn the_readmes_tours_print_what_they_show() {
    for readme in READMES {
        let fixture = Fixture::new().with("PCT", PCT);
        let code = code_blocks(&root().join(readme));
        let tour: String = code.iter().filter_map(|block| block.strip_prefix("console")).collect();
        let steps: Vec<_> = tour.split("\n$ ").skip(1).collect();
        assert!(steps.len() > 5);
        for step in steps {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let script = format!(r#"pct() {{ "$PCT" "$@"; }}; exec 2>&1; {command}"#);
            let printed = run_to_end(fixture.program("bash").args(["-c", &script]), "").stdout;
            let printed: Vec<_> = printed.lines().map(str::trim_end).collect();
            assert_eq!(printed, shown.lines().collect::<Vec<_>>(), "{readme}: {command}");
        }
    }
}

#[test]
fn the_readmes_list_every_page() {
    for readme in READMES {
        let text = fs::read_to_string(root().join(readme)).unwrap();
        for page in pages() {
            let link = format!("](docs/{}) |", page.file_name().unwrap().display());
            assert!(text.contains(&link), "{readme} lacks {link}");
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#\s]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    for page in pages().into_iter().chain(READMES.map(|readme| root().join(readme))) {
        for found in link.captures_iter(&prose(&page)) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let is_valid = match found.get(2) {
                Some(anchor) => target.exists() && anchors(&target).contains(&anchor.as_str().to_owned()),
                None => target.exists(),
            };
            if !is_valid {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
