//! The `ogive` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ogive_cli::run(std::env::args_os()).into()
}
