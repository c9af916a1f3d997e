//! Which top-level module imports which, and the circles among them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::paths::{Crate, GLOB, Mention};

/// Stands for the items that the root file defines itself, which count as one more module.
const ROOT: &str = "crate";

/// The files that make one module import another, each with the first line that does.
type Locations = BTreeMap<PathBuf, usize>;

#[derive(Default)]
pub struct Graph {
    imports: BTreeMap<String, BTreeMap<String, Locations>>,
}

impl Graph {
    pub fn new(source: &Crate) -> Result<Self> {
        let mut graph = Self::default();
        for mention in &source.mentions {
            let Some(name) = name_in_root(source, mention)? else { continue };
            // A `use` in the root only passes a name on. The import belongs to whoever uses that name.
            if mention.module.is_empty() && mention.imported_as.is_some() {
                continue;
            }
            let from = mention.module.first().map_or(ROOT, String::as_str);
            for to in defining_modules(source, name)? {
                if from != to {
                    graph.add(from, to, mention);
                }
            }
        }
        Ok(graph)
    }

    fn add(&mut self, from: &str, to: &str, mention: &Mention) {
        let imported = self.imports.entry(from.to_owned()).or_default();
        let locations = imported.entry(to.to_owned()).or_default();
        locations.entry(mention.file.clone()).or_insert(mention.line);
    }

    fn imported_by(&self, module: &str) -> impl Iterator<Item = &str> {
        self.imports.get(module).into_iter().flat_map(BTreeMap::keys).map(String::as_str)
    }

    /// Where `from` imports `to`, as `FILE:LINE`.
    pub fn locations(&self, from: &str, to: &str) -> Vec<String> {
        self.imports[from][to].iter().map(|(file, line)| format!("{}:{line}", file.display())).collect()
    }

    /// The shortest circle through each module that is in one. Each starts at its first module in alphabetical order.
    pub fn circles(&self) -> BTreeSet<Vec<&str>> {
        let mut circles = BTreeSet::new();
        for module in self.imports.keys() {
            if let Some(mut circle) = self.shortest_circle(module) {
                let first = (0..circle.len()).min_by_key(|&index| circle[index]).unwrap_or_default();
                circle.rotate_left(first);
                circles.insert(circle);
            }
        }
        circles
    }

    /// A breadth-first search for the way from `start` back to itself.
    fn shortest_circle<'a>(&'a self, start: &'a str) -> Option<Vec<&'a str>> {
        let mut seen = BTreeSet::new();
        let mut routes = VecDeque::from([vec![start]]);
        while let Some(route) = routes.pop_front() {
            for next in self.imported_by(route.last()?) {
                if next == start {
                    return Some(route);
                }
                if seen.insert(next) {
                    routes.push_back([&route[..], &[next]].concat());
                }
            }
        }
        None
    }
}

/// The name that a path looks up in the crate root, if it goes through the root at all.
fn name_in_root<'a>(source: &Crate, mention: &'a Mention) -> Result<Option<&'a str>> {
    let mut depth = mention.module.len();
    let mut is_explicit = false;
    for segment in &mention.segments {
        match segment.as_str() {
            "crate" => depth = 0,
            "super" => depth = depth.saturating_sub(1),
            "self" => {}
            _ if depth > 0 => return Ok(None),
            GLOB => break,
            name => {
                let is_own = is_explicit || is_declared_in_root(source, name);
                let is_glob_into_root = mention.module.is_empty() && mention.segments.iter().any(|last| last == GLOB);
                if is_own && is_glob_into_root {
                    break;
                }
                return Ok(is_own.then_some(name));
            }
        }
        is_explicit = true;
    }
    if depth > 0 {
        return Ok(None);
    }
    bail!(
        "{}:{}: `{}` hides which modules are used; import each name by itself",
        mention.file.display(),
        mention.line,
        mention.segments.join("::")
    )
}

fn is_declared_in_root(source: &Crate, name: &str) -> bool {
    source.top_level_modules.contains(name) || root_imports(source, name).next().is_some()
}

/// The `use` items of the root that bring in `name`. There may be one for each platform.
fn root_imports<'a>(source: &'a Crate, name: &str) -> impl Iterator<Item = &'a Mention> {
    let brings_name = move |mention: &&Mention| mention.imported_as.as_deref() == Some(name);
    source.mentions.iter().filter(|mention| mention.module.is_empty()).filter(brings_name)
}

/// The top-level modules that a name in the root comes from. There are none if it comes from another crate.
fn defining_modules<'a>(source: &'a Crate, name: &'a str) -> Result<BTreeSet<&'a str>> {
    let mut modules = BTreeSet::new();
    let mut seen = BTreeSet::new();
    let mut names = vec![name];
    while let Some(name) = names.pop() {
        if !seen.insert(name) {
            continue;
        }
        if source.top_level_modules.contains(name) {
            modules.insert(name);
        } else if !is_declared_in_root(source, name) {
            modules.insert(ROOT);
        }
        for import in root_imports(source, name) {
            names.extend(name_in_root(source, import)?);
        }
    }
    Ok(modules)
}
