fn main() -> std::process::ExitCode {
    surmise_cli::main()
}
