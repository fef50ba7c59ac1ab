//! CMake builds from source, for the host and for cores beyond the three boards.

use std::fs;
use std::path::Path;
use std::process::Command;

use surmise_ffi_tests::{Board, run, scratch, tool};
use surmise_testing::repository;

use crate::{DIAGNOSIS, SURMISE, folder, git_copy};

pub struct Core {
    rust_target: &'static str,
    flags: &'static str,
    emulator: &'static str,
    flash_and_ram: [u32; 2],
}

const fn arm(rust_target: &'static str, flags: &'static str, emulator: &'static str) -> Core {
    Core { rust_target, flags, emulator, flash_and_ram: [0, 0x2000_0000] }
}

pub const CORTEX_M4F: Core = arm(
    "thumbv7em-none-eabihf",
    "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    "arm -M mps2-an386",
);

const OTHER_CORES: [Core; 5] = [
    arm("thumbv6m-none-eabi", "-mcpu=cortex-m0plus", "arm -M microbit"),
    arm("thumbv7m-none-eabi", "-mcpu=cortex-m3", "arm -M mps2-an385"),
    arm("thumbv7em-none-eabi", "-mcpu=cortex-m4 -mfloat-abi=soft", "arm -M mps2-an386"),
    Core {
        flash_and_ram: [0x1000_0000, 0x3800_0000],
        ..arm(
            "thumbv8m.main-none-eabihf",
            "-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16",
            "arm -M mps2-an505",
        )
    },
    Core {
        rust_target: "riscv32imc-unknown-none-elf",
        flags: "-march=rv32imc -mabi=ilp32",
        emulator: "riscv32 -M virt -cpu rv32,a=off -bios none",
        flash_and_ram: [0x8000_0000, 0x8100_0000],
    },
];

impl Core {
    fn settings(&self) -> Vec<String> {
        let (compiler, specs) = if self.emulator.starts_with("arm") {
            ("arm-none-eabi-gcc", "nano")
        } else {
            ("riscv64-unknown-elf-gcc", "picolibc")
        };
        let (tests, [flash, ram]) =
            (repository("ffi-tests").display().to_string(), self.flash_and_ram);
        let memory =
            format!("flash_origin={flash} flash_bytes=262144 ram_origin={ram} ram_bytes=16384");
        let memory: String =
            memory.split(' ').map(|symbol| format!(" -Wl,--defsym={symbol}")).collect();
        vec![
            "-DCMAKE_SYSTEM_NAME=Generic".into(),
            "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY".into(),
            format!("-DCMAKE_C_COMPILER={compiler}"),
            format!(
                "-DCMAKE_C_FLAGS={} --specs={specs}.specs -O2 -Wall -Wextra -Werror -DON_BOARD -I{tests}/harness",
                self.flags
            ),
            format!(
                "-DCMAKE_EXE_LINKER_FLAGS=-nostartfiles -Wl,--gc-sections{memory} -T{tests}/harness/board.ld"
            ),
            format!(
                "-DSOURCES={tests}/c/pump_board.c;{tests}/harness/check.c;{tests}/harness/board.c"
            ),
        ]
    }

    /// Returns the digest of the program's answers.
    pub fn build_and_run(&self, build: &Path) -> String {
        run(Command::new("cmake").arg("--build").arg(build));
        let emulator = format!(
            "60 qemu-system-{} -display none -serial none -semihosting -kernel",
            self.emulator
        );
        let output = run(tool("timeout").args(emulator.split(' ')).arg(build.join("pump")));
        output.lines().find(|line| line.starts_with("passed")).expect(&output).to_owned()
    }
}

/// Configures examples/cmake, and returns what CMake said.
pub fn configure(build: &Path, core: Option<&Core>, settings: &[&str]) -> String {
    let mut cmake = Command::new("cmake");
    cmake.arg("-S").arg(repository("examples/cmake")).arg("-B").arg(build);
    run(cmake.args(settings).args(core.map(Core::settings).unwrap_or_default()))
}

/// Shares the command and cargo's work with the other tests.
fn from_source(build: &Path, core: Option<&Core>, source: &str) -> String {
    let cargo = format!("-DSURMISE_CARGO_DIR={}", scratch().parent().unwrap().display());
    configure(build, core, &[source, &cargo, &format!("-DSURMISE_EXECUTABLE={SURMISE}")])
}

fn subdirectory() -> String {
    format!("-DSURMISE_SOURCE={}", repository("").display())
}

#[test]
fn a_subdirectory_build_follows_its_model() {
    let build = folder();
    let (model, text) = (
        build.path().join("pump.bif"),
        fs::read_to_string(repository("examples/models/pump.bif")).unwrap(),
    );
    from_source(build.path(), None, &subdirectory());
    configure(build.path(), None, &[&format!("-DMODEL={}", model.display())]);
    for (text, is_the_same) in
        [(text.clone(), true), (text.replace("0.85, 0.12, 0.03", "0.87, 0.12, 0.01"), false)]
    {
        fs::write(&model, text).unwrap();
        run(Command::new("cmake").arg("--build").arg(build.path()));
        assert_eq!(
            run(&mut Command::new(build.path().join("pump"))).contains(DIAGNOSIS),
            is_the_same
        );
    }
}

#[test]
fn fetch_content_builds_firmware() {
    let build = folder();
    from_source(
        build.path(),
        Some(&OTHER_CORES[1]),
        &format!("-DSURMISE_URL={}", git_copy().display()),
    );
    OTHER_CORES[1].build_and_run(build.path());
}

#[test]
fn the_c_flags_choose_the_rust_target() {
    let mut digests = Vec::new();
    for core in OTHER_CORES.iter().chain([&CORTEX_M4F]).filter(|_| Board::M0.is_selected()) {
        let build = folder();
        let messages = from_source(build.path(), Some(core), &subdirectory());
        assert!(messages.contains(&format!("Rust target {}\n", core.rust_target)), "{messages}");
        digests.push(core.build_and_run(build.path()));
    }
    assert!(digests.iter().all(|digest| *digest == digests[0]), "{digests:?}");
}
