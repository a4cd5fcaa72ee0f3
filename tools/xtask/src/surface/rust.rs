//! Lists the stable crates from rustdoc's pages.
//!
//! Most of `lanewire` is re-exported from the core. The pages have those items in full, where rustdoc's JSON, which the
//! usual tools read, has only their names.

use std::fs;

use anyhow::{Context, Result};

use crate::files::files;
use crate::process::target_directory;
use crate::workspace;

const CRATES: [&str; 2] = ["lanewire", "lanewire_mesh"];

pub(super) fn list() -> Result<Vec<String>> {
    let (pages, mut items) = (target_directory().join("doc"), Vec::new());
    workspace::documentation()?;
    for name in CRATES {
        for file in files(&pages.join(name))? {
            let path = file.strip_prefix(&pages)?.to_string_lossy().replace(['/', '\\'], "::");
            // A page of an item is named as in `struct.Server.html`.
            let (module, page) = path.rsplit_once("::").context("a page is in no module")?;
            if let [_, item, "html"] = page.split('.').collect::<Vec<_>>()[..] {
                items.extend(
                    members(&fs::read_to_string(&file)?).iter().map(|it| format!("{module}::{item}: {it}")),
                );
            }
        }
    }
    Ok(items)
}

fn members(page: &str) -> Vec<String> {
    let before = |text: &'_ str, id: &str| text.find(&format!("<h2 id=\"{id}")).unwrap_or(text.len());
    let page = &page[..before(page, "blanket-implementations")];
    let (own, traits) =
        page.split_at(before(page, "trait-implementations").min(before(page, "foreign-impls")));
    let (traits, automatic) = traits.split_at(before(traits, "synthetic-implementations"));
    let own = &own[..before(own, "deref-methods").min(before(own, "implementors"))];
    let headers = |html, level: u8| {
        between(html, &format!("<h{level} class=\"code-header\">"), &format!("</h{level}>"))
    };

    let declaration = between(own, "<pre class=\"rust item-decl\">", "</pre>");
    let mut members =
        Vec::from_iter(declaration.iter().filter_map(|it| Some(it.split('{').next()?.trim().to_owned())));
    members.extend(headers(own, 3).into_iter().filter(|header| !header.starts_with("impl")));
    members.extend(headers(own, 4));
    for field in own.split("<span id=\"").skip(1) {
        let id = field.split('"').next().unwrap_or_default();
        if id.starts_with("structfield.") || id.contains(".field.") {
            let variant =
                id.strip_prefix("variant.").and_then(|rest| rest.split('.').next()).unwrap_or_default();
            members
                .extend(between(field, "<code>", "</code>").first().map(|code| format!("{variant}.{code}")));
        }
    }
    members.extend(headers(traits, 3).into_iter().filter(|header| !header.contains("StructuralPartialEq")));
    members.extend(
        headers(automatic, 3).into_iter().filter(|it| it.contains(" Send for") || it.contains(" Sync for")),
    );
    members
}

/// The text of each such element, on one line.
fn between(html: &str, open: &str, close: &str) -> Vec<String> {
    let text = |html: &str| {
        let html = html.replace("<div", " <div");
        let text = String::from_iter(
            html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)),
        );
        let entities = [
            ("&lt;", "<"),
            ("&gt;", ">"),
            ("&#39;", "'"),
            ("&quot;", "\""),
            ("&amp;", "&"),
            ("\u{24d8}", ""),
        ];
        let text = entities.iter().fold(text, |text, (entity, plain)| text.replace(entity, plain));
        text.split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(").replace(", )", ")")
    };
    html.split(open).skip(1).filter_map(|rest| Some(text(rest.split_once(close)?.0))).collect()
}
