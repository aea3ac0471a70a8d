fn main() -> std::process::ExitCode {
    stridelab::cli::main()
}
