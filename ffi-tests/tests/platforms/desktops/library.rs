//! The C tests that are run on each desktop, and their digests on this computer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use surmise_ffi_tests::{Board, digest, run, scratch};
use surmise_testing::repository;

use super::SURMISE;

/// Files in ffi-tests/c/, each with the names, files and flags of its models.
const PROGRAMS: [(&str, &[&str]); 15] = [
    ("bn_builder.c", &[]),
    ("budgets/networks.c", &[]),
    ("layered_builder.c", &[]),
    ("budgets/bounds.c", &[]),
    ("mdp_methods.c", &[]),
    ("budgets/mdp.c", &[]),
    ("agents/q.c", &[]),
    ("agents/counting.c", &[]),
    ("agents/sparse.c", &[]),
    ("agents/uct.c", &[]),
    ("agents/linear.c", &[]),
    ("budgets/hmm.c", &[]),
    ("grammar.c", &["model lift.pcfg --max-ram=4096"]),
    (
        "wrapper/integer_networks.cpp",
        &[
            "plan oven.bif --integer",
            "tree oven.bif --integer --method=polytree",
            "faults two-faults.xdsl --integer",
        ],
    ),
    (
        "wrapper/integer_planning.cpp",
        &[
            "actions battery.csv --discount=0.95 --actions-only",
            "average press.csv --average --policy-only",
            "battery battery.csv --discount=0.95 --integer",
        ],
    ),
];

pub struct Program {
    /// Its own file and its models', without the harness.
    pub sources: Vec<PathBuf>,
    pub includes: [PathBuf; 2],
    digest: String,
}

/// Compiles one of examples/models with this computer's command, and gives the C file.
pub fn compile_model(name_file_and_flags: &str, folder: &Path) -> PathBuf {
    let (name, arguments) = name_file_and_flags.split_once(' ').unwrap();
    let mut surmise = Command::new(SURMISE);
    surmise.arg("compile").args(arguments.split(' ')).arg("-o").arg(folder.join(name));
    run(surmise.current_dir(repository("examples/models")));
    folder.join(name).with_extension("c")
}

impl Program {
    fn new(file: &str, models: &[&str]) -> Self {
        let folder = scratch().join("desktops").join(file);
        fs::create_dir_all(&folder).unwrap();
        let mut sources = vec![repository("ffi-tests/c").join(file)];
        sources.extend(models.iter().map(|model| compile_model(model, &folder)));
        let includes = [repository("ffi-tests/harness"), folder.clone()];
        let mut program = Self { sources, includes, digest: String::new() };
        let mut gcc = program.compiled_by("gcc", &folder.join("here"));
        run(gcc.arg("-I").arg(repository("include")).arg(Board::Host.library()).arg("-lm"));
        let output = run(&mut Command::new(folder.join("here")));
        program.digest = digest(&output).expect(&output).to_owned();
        program
    }

    /// A command that lacks only the library's flags.
    pub fn compiled_by(&self, gcc: &str, output: &Path) -> Command {
        let mut gcc = Command::new(gcc);
        // A fused multiply-add in the test's own arithmetic would change its digest.
        gcc.args("-O1 -Wall -Wextra -Werror -ffp-contract=off -fno-exceptions".split(' '));
        for folder in &self.includes {
            gcc.arg("-I").arg(folder);
        }
        gcc.args(["check.c", "host.c"].map(|file| self.includes[0].join(file)));
        gcc.args(&self.sources).arg("-lsupc++").arg("-o").arg(output);
        gcc
    }

    #[track_caller]
    pub fn assert_same_digest(&self, output: &str) {
        assert_eq!(digest(output).expect(output), self.digest, "{}", self.sources[0].display());
    }
}

pub fn programs() -> &'static [Program] {
    static BUILT: OnceLock<Vec<Program>> = OnceLock::new();
    BUILT.get_or_init(|| PROGRAMS.map(|(file, models)| Program::new(file, models)).into())
}
