//! The commands. Each is a module with its arguments and a `run` method.

mod check;
mod generate;
mod inspect;
mod mesh;
mod serve;
mod swarm;
mod ticket;

use anyhow::Result;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Serve(serve::Serve),
    Inspect(inspect::Inspect),
    Swarm(swarm::Swarm),
    Check(check::Check),
    Gen(generate::Generate),
    #[command(subcommand)]
    Mesh(mesh::Mesh),
    #[command(subcommand)]
    Ticket(ticket::Ticket),
}

impl Command {
    pub(crate) fn run(self, output: Output) -> Result<()> {
        match self {
            Self::Serve(command) => command.run(output),
            Self::Inspect(command) => command.run(output),
            Self::Swarm(command) => command.run(output),
            Self::Check(command) => command.run(output),
            Self::Gen(command) => command.run(output),
            Self::Mesh(command) => command.run(output),
            Self::Ticket(command) => command.run(output),
        }
    }
}
