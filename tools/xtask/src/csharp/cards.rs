//! Plays the card game: its server from the NuGet package, and two pages in Chromium.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::consume;
use crate::files::copy;
use crate::process::{Run, command, root};
use crate::provision::browsers::with_chromium;
use crate::provision::dotnet::Dotnet;
use crate::{web, workspace};

const TYPES: &str = "examples/cards/web/src/cards.ts";

/// `fresh` has the feed of packages.
pub(super) fn play(fresh: &Path) -> Result<()> {
    let types = command(workspace::program("lanewire")?, "gen examples/cards/cards.toml --lang ts").probe();
    let is_current = types.as_deref() == Some(fs::read_to_string(root().join(TYPES))?.trim());
    ensure!(is_current, "{TYPES} is out of date; its README says how to write it");

    let (node, game, page) = (web::build()?, fresh.join("cards"), fresh.join("page"));
    copy(&root().join("examples/cards"), &game)?;
    consume::build(fresh, &game, "server")?;
    node.tsc("-p examples/cards/web --noEmit false --outDir").arg(&page).run()?;
    copy(&game.join("web/index.html"), &page.join("index.html"))?;
    copy(&web::package().join("dist"), &page.join("lanewire"))?;

    let (dotnet, mut test) =
        (Dotnet::provide()?.command(""), node.command("--test examples/cards/tests/play.test.mjs"));
    test.envs(dotnet.get_envs().filter_map(|(name, value)| Some((name, value?))));
    test.env("LANEWIRE_DOTNET", dotnet.get_program()).env("LANEWIRE_CARDS_PAGE", page);
    with_chromium(test.env("LANEWIRE_CARDS_SERVER", game.join("out/server/server.dll")))?.run()
}
