//! Reads the files of a crate, and lists every path that its code mentions.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};
use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Ident, ItemMod, Lit, LitStr, Meta, Token, UseTree};

/// The last segment of a path that imports everything in a module.
pub const GLOB: &str = "*";

/// One path as the code spells it. A `use` with groups gives one for each of its leaves.
pub struct Mention {
    /// The module that the code is in, from the crate root down. It is empty in the root itself.
    pub module: Vec<String>,
    pub segments: Vec<String>,
    /// The name under which a `use` makes the path available.
    pub imported_as: Option<String>,
    pub file: PathBuf,
    pub line: usize,
}

#[derive(Default)]
pub struct Crate {
    pub top_level_modules: BTreeSet<String>,
    pub mentions: Vec<Mention>,
}

/// Reads `root_file` and every module that it declares, directly or not.
pub fn read_crate(root_file: &Path) -> Result<Crate> {
    let mut found = Crate::default();
    read_file(root_file, Vec::new(), folder_of(root_file), &mut found)?;
    Ok(found)
}

fn read_file(file: &Path, module: Vec<String>, folder: PathBuf, found: &mut Crate) -> Result<()> {
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let syntax = syn::parse_file(&text).with_context(|| format!("cannot parse {}", file.display()))?;
    let mut visitor = FileVisitor { file, module, folder, in_inline_module: false, found, error: None };
    visitor.visit_file(&syntax);
    match visitor.error {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

fn folder_of(file: &Path) -> PathBuf {
    file.with_file_name("")
}

/// The value of a module's `#[path = "..."]`.
fn path_attribute(item: &ItemMod) -> Option<String> {
    let attribute = item.attrs.iter().find(|attribute| attribute.path().is_ident("path"))?;
    if let Meta::NameValue(pair) = &attribute.meta
        && let Expr::Lit(value) = &pair.value
        && let Lit::Str(path) = &value.lit
    {
        return Some(path.value());
    }
    None
}

struct FileVisitor<'a> {
    file: &'a Path,
    module: Vec<String>,
    /// Where the files of the current module's children are.
    folder: PathBuf,
    in_inline_module: bool,
    found: &'a mut Crate,
    /// The first failure, since the methods of a visitor cannot return one.
    error: Option<Error>,
}

impl FileVisitor<'_> {
    fn record(&mut self, segments: Vec<String>, imported_as: Option<String>, span: Span) {
        let mention = Mention {
            module: self.module.clone(),
            segments,
            imported_as,
            file: self.file.to_owned(),
            line: span.start().line,
        };
        self.found.mentions.push(mention);
    }

    fn record_use_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let ending_in = |last: String| [prefix, &[last]].concat();
        match tree {
            UseTree::Path(path) => self.record_use_tree(&ending_in(path.ident.to_string()), &path.tree),
            UseTree::Group(group) => {
                for item in &group.items {
                    self.record_use_tree(prefix, item);
                }
            }
            UseTree::Glob(glob) => self.record(ending_in(GLOB.to_owned()), None, glob.star_token.span),
            UseTree::Name(name) => {
                let segments = ending_in(name.ident.to_string());
                let imported_as = segments.iter().rfind(|segment| *segment != "self").cloned();
                self.record(segments, imported_as, name.ident.span());
            }
            UseTree::Rename(rename) => {
                let segments = ending_in(rename.ident.to_string());
                self.record(segments, Some(rename.rename.to_string()), rename.ident.span());
            }
        }
    }

    /// Finds the paths in the arguments of a macro or an attribute, which need not be valid Rust.
    fn scan_tokens(&mut self, tokens: TokenStream, strings_are_paths: bool) {
        let scan = |input: ParseStream| {
            while !input.is_empty() {
                self.scan_next(input, strings_are_paths)?;
            }
            Ok(())
        };
        if let Err(error) = scan.parse2(tokens) {
            self.error.get_or_insert(Error::new(error).context(format!("cannot scan {}", self.file.display())));
        }
    }

    fn scan_next(&mut self, input: ParseStream, strings_are_paths: bool) -> syn::Result<()> {
        if input.peek(Token![use]) && input.fork().parse::<syn::ItemUse>().is_ok() {
            self.visit_item_use(&input.parse()?);
        } else if input.peek(Ident::peek_any) && input.peek2(Token![::]) {
            let span = input.span();
            let mut segments = vec![Ident::parse_any(input)?.to_string()];
            while input.parse::<Option<Token![::]>>()?.is_some() && input.peek(Ident::peek_any) {
                segments.push(Ident::parse_any(input)?.to_string());
            }
            self.record(segments, None, span);
        } else if strings_are_paths && input.peek(LitStr) {
            // serde names functions in strings, as in `#[serde(with = "crate::time")]`.
            if let Ok(path) = input.parse::<LitStr>()?.parse::<syn::Path>() {
                self.visit_path(&path);
            }
        } else if let proc_macro2::TokenTree::Group(group) = input.parse()? {
            self.scan_tokens(group.stream(), strings_are_paths);
        }
        Ok(())
    }

    /// Reads the file that `mod NAME;` stands for.
    fn read_module_file(&mut self, item: &ItemMod, name: &str) -> Result<()> {
        let module = [&self.module[..], &[name.to_owned()]].concat();
        if let Some(path) = path_attribute(item) {
            let base = if self.in_inline_module { self.folder.clone() } else { folder_of(self.file) };
            let file = base.join(path);
            return read_file(&file, module, folder_of(&file), self.found);
        }
        let folder = self.folder.join(name);
        let flat_file = folder.with_extension("rs");
        let file = if flat_file.exists() { flat_file } else { folder.join("mod.rs") };
        read_file(&file, module, folder, self.found)
    }
}

impl Visit<'_> for FileVisitor<'_> {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        let name = item.ident.to_string();
        if self.module.is_empty() {
            self.found.top_level_modules.insert(name.clone());
        }
        if item.content.is_none() {
            if let Err(error) = self.read_module_file(item, &name) {
                self.error.get_or_insert(error);
            }
            return;
        }
        let was_in_inline_module = std::mem::replace(&mut self.in_inline_module, true);
        self.folder.push(&name);
        self.module.push(name);
        visit::visit_item_mod(self, item);
        self.module.pop();
        self.folder.pop();
        self.in_inline_module = was_in_inline_module;
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.record_use_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A lone word is a variable, `self`, or a name whose `use` is recorded already.
        if path.segments.len() > 1 {
            let segments = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
            self.record(segments, None, path.segments[0].ident.span());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan_tokens(call.tokens.clone(), false);
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        if let Meta::List(list) = &attribute.meta {
            self.scan_tokens(list.tokens.clone(), true);
        }
    }

    /// `pub(in crate::x)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}
