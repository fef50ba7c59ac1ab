//! The `surmise` command again, since cargo gives tests only their own package's programs.

fn main() -> std::process::ExitCode {
    surmise_cli::main(std::env::args_os().skip(1).collect()).into()
}
