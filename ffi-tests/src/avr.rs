//! An ATmega328P under `simavr`. It has no Rust target, so it runs only standalone C.

use std::path::Path;
use std::process::Command;

use surmise_testing::repository;

use crate::run;

const FLAGS: &str =
    "-mmcu=atmega328p -DF_CPU=16000000UL -Os -Wall -Wextra -Wconversion -pedantic -Werror";

/// A compiler for the chip, `gcc` or `g++`.
pub fn compiler(name: &str) -> Command {
    let mut command = Command::new(format!("avr-{name}"));
    command.args(FLAGS.split(' '));
    command
}

/// Builds a sketch with the `model.c` in `folder`, and returns what it prints.
#[track_caller]
pub fn run_sketch(sketch: &Path, folder: &Path, flags: &[&str]) -> String {
    let core = repository("examples/arduino/core");
    run(compiler("gcc").args(["-std=c99", "-c", "model.c", "-o", "avr.o"]).current_dir(folder));
    let mut linker = compiler("g++");
    linker.args(["-std=c++11", "-I.", "avr.o", "-o", "avr.elf"]).args(flags).arg("-I").arg(&core);
    run(linker.arg(core.join("core.cpp")).arg(sketch).current_dir(folder));
    let simulator = "120 simavr -m atmega328p -f 16000000 avr.elf";
    serial_output(&run(Command::new("timeout").args(simulator.split(' ')).current_dir(folder)))
}

/// The lines that came from the serial port. `simavr` colours them, and ends each with a dot.
pub fn serial_output(printed: &str) -> String {
    let lines = printed.split("\x1b[32m").skip(1).filter_map(|line| line.lines().next());
    lines.map(|line| line.trim_end_matches('.').to_owned() + "\n").collect()
}
