//! Wine, with a prefix of the tests' own.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use surmise_ffi_tests::{run, scratch};
use surmise_testing::repository;

/// The prefix's server, which ends when this is dropped. One test has it at a time.
pub struct Wine {
    _turn: MutexGuard<'static, ()>,
}

fn in_prefix(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("WINEPREFIX", scratch().join("wine")).env("WINEDEBUG", "-all");
    // It is to fetch no Mono or Gecko, add nothing to the user's menus, and open no window.
    command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
    // Linux puts the heap at random, and about once in 10,000 starts that is on a page which Wine
    // must have, so Wine exits. With every block mapped by itself, there is no such heap.
    command.env("GLIBC_TUNABLES", "glibc.malloc.mmap_threshold=0");
    command.env_remove("DISPLAY").env("LC_ALL", "C.UTF-8");
    command
}

/// For what starts Wine's services, which would hold a pipe open.
fn succeeds(command: &mut Command) -> bool {
    let silent = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    silent.status().is_ok_and(|status| status.success())
}

fn stop_server() {
    for kill_then_wait in ["-k", "-w"] {
        succeeds(in_prefix("wineserver").arg(kill_then_wait));
    }
}

impl Wine {
    pub fn start() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let wine = Self { _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) };
        fs::create_dir_all(scratch().join("wine")).unwrap();
        stop_server();
        // If the tests are killed, the server ends by itself after so many idle seconds.
        assert!(succeeds(in_prefix("wineserver").arg("-p300")), "run make test-platforms");
        assert!(succeeds(wine.command().arg("wineboot")));
        run(Command::new("x86_64-w64-mingw32-gcc")
            .args(["-shared", "-Wall", "-Wextra", "-Werror", "-o"])
            .arg(scratch().join("wine/drive_c/windows/system32/bcryptprimitives.dll"))
            .arg(repository("ffi-tests/tests/platforms/desktops/process_prng.c")));
        wine
    }

    /// Its first argument is the program to run.
    pub fn command(&self) -> Command {
        in_prefix("wine")
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        stop_server();
    }
}

/// What the program itself printed. If it ends while one of its threads is starting, Wine may add a
/// last line of its own, or part of one, which `WINEDEBUG` does not silence. On a busy computer
/// that befalls a few short runs in 1,000.
pub fn programs_own(printed: &str) -> &str {
    printed.split_once("wine client error:").map_or(printed, |(own, _)| own)
}
