//! The READMEs and `docs/` say what is so.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::lab::{Lab, PCT, finish};

const READMES: [&str; 2] = ["README.md", "README.zh-CN.md"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The pieces of a page that are outside and inside code fences. The latter start with their language.
fn prose_and_code(page: &Path) -> (String, Vec<String>) {
    let text = fs::read_to_string(page).unwrap();
    let pieces = || text.split("\n```");
    (pieces().step_by(2).collect(), pieces().skip(1).step_by(2).map(str::to_owned).collect())
}

#[test]
fn the_readmes_tours_print_what_they_show() {
    for readme in READMES {
        let lab = Lab::new().with("PCT", PCT);
        let (_, code) = prose_and_code(&root().join(readme));
        let tour: String = code.iter().filter_map(|block| block.strip_prefix("console")).collect();
        let steps: Vec<_> = tour.split("\n$ ").skip(1).collect();
        assert!(steps.len() > 5);
        for step in steps {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let script = format!(r#"pct() {{ "$PCT" "$@"; }}; exec 2>&1; {command}"#);
            let printed = finish(lab.program("bash").args(["-c", &script]), "").stdout;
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
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let mut broken = Vec::new();
    for page in pages().into_iter().chain(READMES.map(|readme| root().join(readme))) {
        for found in link.captures_iter(&prose_and_code(&page).0) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |wanted: regex::Match<'_>| {
                prose_and_code(&target).0.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
