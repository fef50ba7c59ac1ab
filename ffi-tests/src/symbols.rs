//! What firmware must not contain.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::{Board, run};

/// The names that `nm` lists with these flags.
pub fn list(board: Board, file: &Path, flags: &[&str]) -> Vec<String> {
    let text = run(board.tool("nm").args(["-C", "--format=just-symbols"]).args(flags).arg(file));
    text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

/// What a symbol would bring into firmware, if that is forbidden.
pub fn forbidden(symbol: &str) -> Option<&'static str> {
    let bare = symbol.trim_start_matches('_').trim_end_matches("_r");
    let arm_double =
        symbol.strip_prefix("__aeabi_").is_some_and(|s| s.starts_with('d') || s.ends_with("2d"));
    if ["malloc", "calloc", "realloc", "sbrk", "rust_alloc"].contains(&bare)
        || symbol.starts_with("operator new")
    {
        Some("an allocator")
    } else if symbol.contains("panic") {
        Some("a panic path")
    } else if arm_double
        || (symbol.starts_with("__") && symbol.contains("df") && !symbol.contains("::"))
    {
        Some("a double-precision helper")
    } else {
        None
    }
}

/// Each forbidden symbol in a file, with what it is.
pub fn faults(board: Board, file: &Path) -> Vec<String> {
    let fault = |symbol: String| forbidden(&symbol).map(|what| format!("{what}: {symbol}"));
    list(board, file, &[]).into_iter().filter_map(fault).collect()
}

/// The routines for software floats that a file has or needs, by Arm's names and by GCC's.
pub fn float_helpers(board: Board, file: &Path) -> Vec<String> {
    let is_helper = |symbol: &String| match symbol.strip_prefix("__aeabi_") {
        Some(name) => name.starts_with('f') || name.starts_with("cf") || name.ends_with("2f"),
        None => symbol.starts_with("__") && symbol.contains("sf") && !symbol.contains("::"),
    };
    list(board, file, &[]).into_iter().filter(is_helper).collect()
}

/// Which of a library's functions call something forbidden.
pub fn culprits(board: Board, library: &Path) -> Vec<String> {
    let (mut function, mut found) = ("", Vec::new());
    let text = run(board.tool("objdump").arg("-drC").arg(library));
    for line in text.lines() {
        if line.ends_with(">:") && !line.contains("<.L") {
            function = line;
        } else if line.contains(": R_") && !function.contains("panic") {
            let callee = line.rsplit('\t').next().unwrap_or_default();
            if forbidden(callee).is_some() || callee.contains("_fail") {
                found.push(format!("{function} {callee}"));
            }
        }
    }
    found.dedup();
    found
}

/// The functions of an object or a library from which direct calls can go on without end.
pub fn recursive(board: Board, file: &Path) -> Vec<String> {
    let (mut function, mut callees) = ("", BTreeMap::<_, BTreeSet<_>>::new());
    let text = run(board.tool("objdump").arg("-dr").arg(file));
    for line in text.lines() {
        if let Some((_, name)) = line.strip_suffix(">:").and_then(|line| line.split_once('<')) {
            function = if name.starts_with(".L") { function } else { name };
        } else if line.contains(": R_") && (line.contains("_CALL") || line.contains("_THM_JUMP")) {
            let callee = line.rsplit('\t').next().unwrap_or_default();
            callees.entry(function).or_default().insert(callee.trim_start_matches(".text."));
        }
    }
    assert!(!callees.is_empty(), "no calls were found in {}", file.display());
    // What is left when leaves have been dropped for as long as there are any.
    loop {
        let callers: BTreeSet<_> = callees.keys().copied().collect();
        callees.retain(|_, called| !called.is_disjoint(&callers));
        if callees.len() == callers.len() {
            return callers.into_iter().map(str::to_owned).collect();
        }
    }
}
