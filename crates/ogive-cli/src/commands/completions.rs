use clap::{Args, CommandFactory};
use clap_complete::Shell;
use ogive::Result;

use crate::output::print;

/// Print a script that lets a shell complete commands and options
#[derive(Args)]
#[command(
    after_help = "Example:\n  ogive completions bash > ~/.ogive.bash && echo 'source ~/.ogive.bash' >> ~/.bashrc"
)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(&self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Call::command(), "ogive", &mut script);
        print(String::from_utf8_lossy(&script).trim_end())
    }
}
