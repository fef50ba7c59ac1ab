//! Lists the header's functions and structs, so that a new one is fuzzed with no further work.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

const HEADER: &str = "../../include/surmise.h";

/// The types and names of each struct's fields.
type Structs<'a> = HashMap<&'a str, Vec<(String, String)>>;

/// The type and name in a declaration such as `const float *values`, or `callback` and a name.
fn parts(declaration: &str) -> (String, String) {
    if let Some((_, rest)) = declaration.split_once("(*") {
        return ("callback".into(), rest.split(')').next().unwrap().into());
    }
    let (kind, name) = declaration.split_at(declaration.rfind([' ', '*']).unwrap() + 1);
    (kind.replace("struct ", "").trim().into(), name.into())
}

fn rust_type(kind: &str) -> &'static str {
    match kind {
        _ if kind.ends_with('*') => "*mut u8",
        "float" => "f32",
        "size_t" => "usize",
        "uint64_t" => "u64",
        "int64_t" => "i64",
        "surmise_status" | "int32_t" => "i32",
        _ => "u32",
    }
}

/// A type without `const` and stars.
fn bare(kind: &str) -> &str {
    kind.strip_prefix("const ").unwrap_or(kind).trim_end_matches([' ', '*'])
}

fn function(number: usize, declaration: &str, structs: &Structs) -> String {
    let (head, list) = declaration.trim_end_matches(')').split_once('(').unwrap();
    let (result, name) = parts(head);
    let parameters: Vec<_> =
        list.split(',').filter(|part| *part != "void").map(|part| parts(part.trim())).collect();
    let (mut types, mut arguments, mut listed) = (String::new(), String::new(), String::new());
    let (mut handles, mut makes) = (Vec::new(), None);
    for (index, (kind, name)) in parameters.iter().enumerate() {
        let (bare, fields) = (bare(kind), structs.get(bare(kind)).map_or(&[][..], Vec::as_slice));
        let is_opaque = bare.starts_with("surmise_") && bare != "surmise_word" && fields.is_empty();
        let is_handle = is_opaque && kind.ends_with(" *");
        handles.extend(is_handle.then_some(bare));
        makes = (is_opaque && kind.ends_with("**")).then_some(bare);
        write!(
            listed,
            "Parameter {{ kind: {kind:?}, name: {name:?}, bare: {bare:?}, is_handle: {is_handle}, fields: &{fields:?} }},"
        )
        .unwrap();
        write!(types, "_: {},", rust_type(kind)).unwrap();
        write!(arguments, "Argument::from_word(words[{index}]),").unwrap();
    }
    let outcome = if result == "surmise_status" { "" } else { "; 0" };
    let result = rust_type(&result);
    format!(
        "Function {{ number: {number}, name: {name:?}, parameters: &[{listed}], handles: &{handles:?}, makes: {makes:?}, call: |words| {{
            unsafe extern \"C\" {{ fn {name}({types}) -> {result}; }}
            unsafe {{ {name}({arguments}) }}{outcome} }} }},\n"
    )
}

fn main() {
    println!("cargo::rerun-if-changed={HEADER}");
    let header = fs::read_to_string(HEADER).unwrap().replace("\\\n", "");
    let code = header.split("/*").map(|part| part.split_once("*/").map_or(part, |parts| parts.1));
    let code: String = code.collect();
    let lines =
        code.lines().filter(|line| !line.starts_with('#') && !line.contains("extern \"C\""));
    let code = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");

    let (mut functions, mut structs, mut open) = (Vec::new(), Structs::new(), None);
    for statement in code.split(';').map(str::trim) {
        let field = statement.split_once("{ ").map(|parts| parts.1);
        if let Some(name) = statement.strip_prefix("} ") {
            structs.insert(name, open.take().unwrap());
        } else if field.is_some() || open.is_some() {
            open.get_or_insert_with(Vec::new).push(parts(field.unwrap_or(statement)));
        } else if statement.contains('(') && !statement.starts_with("typedef") {
            functions.push(statement);
        }
    }
    let functions = functions.iter().enumerate().map(|(n, text)| function(n, text, &structs));
    let source =
        format!("pub static FUNCTIONS: &[Function] = &[{}];", String::from_iter(functions));
    fs::write(PathBuf::from(env::var("OUT_DIR").unwrap()).join("header.rs"), source).unwrap();
}
