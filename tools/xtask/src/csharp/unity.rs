//! Lays out the Unity package: the library's sources, its plugins, the `lanewire` program, and a `.meta` file for each asset.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::pack::{VERSION, imported_name};
use super::scratch;
use crate::files::{copy, copy_licences, copy_tree, files, recreate};
use crate::native::Build;
use crate::process::{Run, command, root};

/// For each RID that Unity has: its build target, its processor, and the system of an editor that can load it.
const TARGETS: &[(&str, &str, &str, Option<&str>)] = &[
    ("linux-x64", "Standalone: Linux64", "x86_64", Some("Linux")),
    ("win-x64", "Standalone: Win64", "x86_64", Some("Windows")),
    ("osx-x64", "Standalone: OSXUniversal", "x86_64", Some("OSX")),
    ("osx-arm64", "Standalone: OSXUniversal", "ARM64", Some("OSX")),
    ("android-arm64", "Android: Android", "ARM64", None),
    ("ios-arm64", "iPhone: iOS", "ARM64", None),
];

pub(super) fn pack(builds: &[Build], out: &Path) -> Result<PathBuf> {
    let (sources, stage) = (root().join("bindings/csharp"), scratch().join("unity"));
    let package = stage.join("package");
    recreate(&stage)?;
    copy(&sources.join("unity"), &package)?;
    copy_tree(&sources.join("src"), &package.join("Runtime"), |file| {
        file.extension() == Some("cs".as_ref())
    })?;
    copy(&root().join("docs/csharp.md"), &package.join("README.md"))?;
    copy_licences(&package)?;
    let manifest = package.join("package.json");
    fs::write(&manifest, fs::read_to_string(&manifest)?.replace("0.0.0", VERSION))?;

    let mut importers = BTreeMap::new();
    for build @ Build { platform, folder, .. } in builds {
        let Some(&(rid, target, cpu, editor)) = TARGETS.iter().find(|it| it.0 == platform.rid) else {
            continue;
        };
        let library = platform.system.shared.unwrap_or(platform.system.archive);
        let path = Path::new("Plugins").join(rid).join(imported_name(library));
        copy(&folder.join(library), &package.join(&path))?;
        build.copy_program(&package.join("Tools~").join(rid))?;
        importers.insert(path, plugin(target, cpu, editor));
    }
    let mut assets = BTreeSet::new();
    for file in files(&package)? {
        assets.extend(file.strip_prefix(&package)?.ancestors().map(Path::to_owned));
    }
    for asset in assets {
        let name = asset.to_string_lossy().replace('\\', "/");
        // Unity does not import a folder whose name ends in `~`.
        if !name.is_empty() && !name.ends_with('~') {
            let folder = if package.join(&asset).is_dir() { "folderAsset: yes\n" } else { "" };
            let rest = importers.get(&asset).map_or(folder, String::as_str);
            let meta = format!("fileFormatVersion: 2\nguid: {:032x}\n{rest}", guid(&name));
            fs::write(package.join(format!("{name}.meta")), meta)?;
        }
    }
    let tarball = out.join(format!("com.lanewire.sdk-{VERSION}.tgz"));
    command("tar", "-czf").arg(&tarball).arg("-C").arg(stage).arg("package").run()?;
    Ok(tarball)
}

/// FNV-1a of the path. Scenes refer to assets by this, so it must be the same in every version.
fn guid(path: &str) -> u128 {
    let bytes = "com.lanewire.sdk/".bytes().chain(path.bytes());
    bytes.fold(0x6c62272e07bb014262b821756295c58d, |hash, byte| {
        (hash ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b)
    })
}

fn plugin(target: &str, cpu: &str, editor: Option<&str>) -> String {
    let entry = |name: &str, enabled: bool, settings: &str| {
        let enabled = u8::from(enabled);
        format!(
            "  - first:\n      {name}\n    second:\n      enabled: {enabled}\n      settings: {{{settings}}}\n"
        )
    };
    let in_editor = format!("CPU: {cpu}, DefaultValueInitialized: true, OS: {}", editor.unwrap_or("AnyOS"));
    format!(
        "PluginImporter:\n  serializedVersion: 2\n  platformData:\n{}{}{}",
        entry("Any:", false, ""),
        entry("Editor: Editor", editor.is_some(), &in_editor),
        entry(target, true, &format!("CPU: {cpu}")),
    )
}
