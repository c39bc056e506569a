fn main() -> std::process::ExitCode {
    planward::cli::run()
}
