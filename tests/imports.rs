//! No file imports another that, directly or not, imports it back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use surmise_testing::repository;
use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

/// A module, or a path as it is written.
type Name = Vec<String>;

/// The paths that one file mentions, outside its tests.
#[derive(Default)]
struct Mentions {
    imported: Vec<Name>,
    /// Passing a name on is no use of it.
    exported: Vec<Name>,
}

fn leaves(tree: &UseTree, prefix: Name) -> Vec<Name> {
    let with = |part: &syn::Ident| [prefix.clone(), vec![part.to_string()]].concat();
    match tree {
        UseTree::Path(path) => leaves(&path.tree, with(&path.ident)),
        UseTree::Name(name) => vec![with(&name.ident)],
        UseTree::Rename(name) => vec![with(&name.ident)],
        UseTree::Glob(_) => vec![prefix],
        UseTree::Group(group) => {
            group.items.iter().flat_map(|t| leaves(t, prefix.clone())).collect()
        }
    }
}

impl Visit<'_> for Mentions {
    fn visit_item_use(&mut self, item: &ItemUse) {
        let is_private = matches!(item.vis, Visibility::Inherited);
        let list = if is_private { &mut self.imported } else { &mut self.exported };
        list.extend(leaves(&item.tree, Name::new()));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.imported.push(path.segments.iter().map(|part| part.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, _: &ItemMod) {}
}

fn read_files(path: &Path, module: Name, files: &mut BTreeMap<Name, Mentions>) {
    for entry in fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = entry.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_root = stem == "mod" || stem == "lib";
        let name = if is_root { module.clone() } else { [module.clone(), vec![stem]].concat() };
        if entry.is_dir() {
            read_files(&entry, name, files);
        } else if entry.extension() == Some("rs".as_ref()) {
            let file = syn::parse_file(&fs::read_to_string(&entry).unwrap()).unwrap();
            files.entry(name).or_default().visit_file(&file);
        }
    }
}

/// The file that defines what `path` names in the file `here`, unless that is another crate's.
fn home(files: &BTreeMap<Name, Mentions>, here: &Name, path: &[String]) -> Option<Name> {
    let mut module = here.clone();
    for (place, part) in path.iter().enumerate() {
        let child = [module.clone(), vec![part.clone()]].concat();
        match part.as_str() {
            "self" => {}
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            _ if files.contains_key(&child) => module = child,
            _ if place == 0 => return None,
            _ => {
                let mut passed_on = files[&module].exported.iter().chain(&files[&module].imported);
                let source = passed_on.find(|other| other.last() == Some(part) && *other != path);
                return source.map_or(Some(module.clone()), |other| home(files, &module, other));
            }
        }
    }
    Some(module)
}

/// The files that cannot be put in an order in which each imports only earlier ones.
fn tangled(files: &BTreeMap<Name, Mentions>) -> Vec<String> {
    let imports = |(name, file): (&Name, &Mentions)| {
        let homes = file.imported.iter().filter_map(|path| home(files, name, path));
        (name.clone(), homes.filter(|home| home != name).collect())
    };
    let mut left: BTreeMap<Name, BTreeSet<Name>> = files.iter().map(imports).collect();
    loop {
        let before = left.clone();
        left.retain(|name, needs| {
            needs.iter().any(|need| before.contains_key(need))
                && before.values().any(|needs| needs.contains(name))
        });
        if left.len() == before.len() {
            return left.keys().map(|name| name.join("/")).collect();
        }
    }
}

#[test]
fn imports_go_one_way() {
    for source in ["src", "host/src", "cli/src"] {
        let mut files = BTreeMap::new();
        read_files(&repository(source), Name::new(), &mut files);
        assert_eq!(tangled(&files), [""; 0], "in {source}");
    }
}

#[test]
fn a_circle_through_a_re_export_is_seen() {
    let sources = [("", "pub use b::B;"), ("a", "use crate::B;"), ("b", "fn f(_: super::a::A) {}")];
    let mut files = BTreeMap::<Name, Mentions>::new();
    for (name, text) in sources {
        let name = name.split_terminator('/').map(String::from).collect();
        files.entry(name).or_default().visit_file(&syn::parse_file(text).unwrap());
    }
    assert_eq!(tangled(&files), ["a", "b"]);
}
