//! Compiles the manual's C, C++, C#, Python and JavaScript. Each block becomes a function, after the declarations in
//! `tests/manual` that it takes for granted. Its Rust is in doctests, and its TypeScript in the packaging tests.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::c::compile::{compile, generate, scratch};
use crate::files::files;
use crate::process::{Run, root};
use crate::provision::node::Node;

pub(crate) const SCHEMA: &str = "tests/manual/game.toml";

fn pages() -> Result<Vec<PathBuf>> {
    let mut pages = files(&root().join("docs"))?;
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.push(root().join("README.md"));
    Ok(pages)
}

fn blocks(language: &str) -> Result<Vec<String>> {
    let text = pages()?.iter().map(fs::read_to_string).collect::<Result<String, _>>()?;
    let fence = format!("\n```{language}\n");
    let blocks =
        Vec::from_iter(text.split(&fence).skip(1).filter_map(|rest| Some(rest.split_once("```")?.0.into())));
    ensure!(!blocks.is_empty(), "the manual has no block of {language}");
    Ok(blocks)
}

fn source(language: &str, context: &str, function: impl Fn(usize, &str) -> String) -> Result<String> {
    let context = fs::read_to_string(root().join("tests/manual").join(context))?;
    Ok(blocks(language)?
        .iter()
        .enumerate()
        .fold(context, |source, (number, block)| source + &function(number, block)))
}

/// The C# tests are built with this.
pub(crate) fn csharp() -> Result<String> {
    source("csharp", "Context.cs", |number, block| {
        let is_import = |line: &&str| line.starts_with("using ") && !line.contains('=');
        let body = Vec::from_iter(block.lines().filter(|line| !is_import(line))).join("\n");
        format!("static partial class Manual {{ static async Task Block{number}() {{\n{body}\n}} }}\n")
    })
}

/// The Python check gives this to mypy.
pub(crate) fn python() -> Result<String> {
    source("python", "context.py", |number, block| {
        format!("def block_{number}() -> None:\n    {}\n", block.replace('\n', "\n    "))
    })
}

pub(crate) fn check() -> Result<()> {
    generate(&[SCHEMA])?;
    for language in ["c", "cpp"] {
        let (file, context) = (scratch()?.join(format!("manual.{language}")), format!("context.{language}"));
        let function = |number, block: &str| format!("void block_{number}(void) {{\n{block}}}\n");
        fs::write(&file, source(language, &context, function)?)?;
        let file = file.strip_prefix(root()).unwrap_or(&file).display();
        compile("manual", &format!("-fsyntax-only -Wno-shadow -Wno-unused {file}"), None)?;
    }
    for block in blocks("js")? {
        let file = scratch()?.join("manual.mjs");
        fs::write(&file, block)?;
        Node::provide()?.command("--check").arg(file).run()?;
    }
    links()
}

/// Every relative link leads to a file, and to a heading of it if it names one.
fn links() -> Result<()> {
    let mut broken = Vec::new();
    for page in pages()? {
        let text = fs::read_to_string(&page)?;
        let prose = String::from_iter(text.split("```").step_by(2));
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split_once(')')).map(|(link, _)| link) {
            let (path, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let has_heading = |text: String| {
                text.lines().filter(|line| line.starts_with('#')).any(|it| anchor(it) == heading)
            };
            let found =
                target.exists() && (heading.is_empty() || fs::read_to_string(target).is_ok_and(has_heading));
            if !found && !link.starts_with("http") {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    ensure!(broken.is_empty(), "these links lead nowhere: {broken:#?}");
    Ok(())
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|c| c.is_alphanumeric() || matches!(c, '-' | '_')).collect()
}
