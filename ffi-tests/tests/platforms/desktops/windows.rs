//! What only Windows asks of the command and the headers.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use surmise_ffi_tests::run;
use surmise_testing::repository;

use super::command::{assert_same, files};
use super::library::compile_model;
use super::{Emulated, SURMISE, wine};

/// As a program under Wine sees it.
fn with_drive(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

fn pump() -> String {
    with_drive(&repository("examples/models/pump.bif"))
}

#[track_caller]
fn assert_refused(output: Output, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains(cause), "{message}");
}

/// Runs a line of a batch file, with the bundle's command on the path.
fn batch(windows: &Emulated, folder: &Path, line: &str) -> Output {
    fs::write(folder.join("job.bat"), format!("@{line}\r\n")).unwrap();
    let mut cmd = windows.program("cmd");
    cmd.env("WINEPATH", with_drive(&windows.bundle.path("bin")));
    cmd.args(["/c", "job.bat"]).current_dir(folder).output().unwrap()
}

pub fn needs_only_the_systems_dlls(windows: &Emulated) {
    const SYSTEM: &str =
        "api-ms-win-core-synch-l1-2-0 bcryptprimitives kernel32 msvcrt ntdll userenv ws2_32";
    let mut objdump = Command::new("x86_64-w64-mingw32-objdump");
    let headers = run(objdump.arg("-p").arg(windows.bundle.path("bin/surmise.exe"))).to_lowercase();
    let dlls: Vec<_> =
        headers.lines().filter_map(|l| l.trim().strip_prefix("dll name: ")).collect();
    assert!(dlls.contains(&"kernel32.dll"));
    for dll in dlls {
        assert!(SYSTEM.split(' ').any(|name| name == dll.trim_end_matches(".dll")), "{dll}");
    }
}

pub fn takes_its_paths(windows: &Emulated) {
    let (folder, expected) =
        (windows.bundle.folder("Größe 温度"), windows.bundle.folder("expected"));
    compile_model("pump pump.bif --standalone", &expected);
    let bif = fs::read_to_string(repository("examples/models/pump.bif")).unwrap();
    fs::write(folder.join("Модель.BIF"), bif.replace('\n', "\r\n")).unwrap();
    let compile = |output: &str, flag: &str| {
        let mut surmise = windows.surmise();
        surmise.args(["compile", &with_drive(&folder.join("Модель.BIF")), "-o", output]);
        surmise.args(["--standalone", flag]).current_dir(&folder).output().unwrap()
    };
    let past_260_characters = format!("{}/", "long".repeat(20)).repeat(4);
    for place in ["new/été/", &past_260_characters] {
        // The second replaces the first.
        for flag in ["--integer", "--json"] {
            let output = compile(&format!("{place}pump").replace('/', "\\"), flag);
            assert!(output.status.success(), "{output:?}");
        }
        assert_same(&files(&folder.join(place)), &files(&expected));
    }
    assert_refused(compile("out\\", "--json"), "give a name as well as a folder");
    let mut over_input = windows.surmise();
    over_input.args(["convert", "Модель.BIF", ".\\модель.bif"]).current_dir(&folder);
    assert_refused(over_input.output().unwrap(), "this is an input");
}

pub fn expands_wildcards(windows: &Emulated) {
    let folder = windows.bundle.folder("wildcards");
    fs::create_dir(folder.join("logs [1]")).unwrap();
    let logs = [("b.CSV", "x,y\noff,on\non,on\n"), ("a.csv", "x,y\non,off\n"), ("a.txt", "z\n")];
    for (name, text) in logs {
        fs::write(folder.join("logs [1]").join(name), text).unwrap();
    }
    let learn = |mut surmise: Command, logs: &[&str], output: &str| {
        surmise.arg("learn").args(logs).arg("--test").args(logs);
        surmise.args(["--target=y", "--folds=0", "-o", output]).current_dir(&folder);
        surmise.output().unwrap()
    };
    learn(Command::new(SURMISE), &["logs [1]/a.csv", "logs [1]/b.CSV"], "listed/model.bif");
    let matched = learn(windows.surmise(), &["logs [1]\\*.csv"], "matched/model.bif");
    assert!(matched.status.success(), "{matched:?}");
    assert_same(&files(&folder.join("matched")), &files(&folder.join("listed")));
    assert_refused(learn(windows.surmise(), &["logs [1]\\c?.csv"], "none.bif"), "c?.csv: ");
}

pub fn writes_nothing_if_an_output_is_open(windows: &Emulated) {
    let folder = windows.bundle.folder("open");
    compile_model("pump burglar.bif", &folder.join("out"));
    let before = files(&folder.join("out"));
    // The shell holds open the last file that would be renamed.
    let line = format!("surmise compile \"{}\" -o out\\pump < out\\pump.h", pump());
    assert_refused(batch(windows, &folder, &line), "out\\pump.h: this is read-only or open");
    assert_same(&files(&folder.join("out")), &before);
}

pub fn ends_quietly_when_a_pipe_closes(windows: &Emulated) {
    assert_eq!(wine::programs_own(&sample_under(windows, "close_pipe")), "");
}

pub fn ends_at_ctrl_c(windows: &Emulated) {
    sample_under(windows, "press_ctrl_c");
}

/// Has one of this folder's C programs run a command that prints more than a pipe holds.
fn sample_under(windows: &Emulated, name: &str) -> String {
    let built = windows.bundle.folder(name).join("parent.exe");
    let source = repository(&format!("ffi-tests/tests/platforms/desktops/{name}.c"));
    run(windows.compiler("gcc").arg(source).arg("-o").arg(&built));
    let surmise = with_drive(&windows.bundle.path("bin/surmise.exe"));
    run(windows.program(built).arg(format!("{surmise} sample \"{}\" --rows 20000", pump())))
}

/// `windows.h` defines `near`, `far`, `small` and `ERROR` as macros.
pub fn headers_follow_its_own(windows: &Emulated) {
    run(windows
        .compiler("g++")
        .args("-std=c++17 -fsyntax-only -xc++ /dev/null -include windows.h".split(' '))
        .args(["-include", "surmise.hpp", "-include", "surmise_host.hpp", "-I"])
        .arg(windows.bundle.path("include")));
}
