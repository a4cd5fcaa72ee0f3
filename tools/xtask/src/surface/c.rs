//! Lists the C header. A member's line has its place, since moving one breaks compiled programs.

use std::fs;

use anyhow::Result;

use crate::c::header::HEADER;
use crate::process::root;

pub(super) fn list() -> Result<Vec<String>> {
    Ok(items(&fs::read_to_string(root().join(HEADER))?))
}

fn items(header: &str) -> Vec<String> {
    let (mut items, mut pending, mut members) = (Vec::new(), String::new(), None::<Vec<String>>);
    for line in header.lines().map(str::trim).filter(|line| !line.starts_with("//")) {
        if line.starts_with("#define LW_") && !line.contains("LW_ABI_VERSION") {
            items.push(line.to_owned());
        } else if line.starts_with("typedef") && line.ends_with('{') {
            members = Some(Vec::new());
        } else if let Some(name) = line.strip_prefix("} ").map(|name| name.trim_end_matches(';')) {
            let members = members.take().unwrap_or_default();
            // Events grow too: the caller passes their size.
            if members.first().is_none_or(|first| first != "size_t size;") && !name.ends_with("_event") {
                items.push(format!("{name} has {} members", members.len()));
            }
            items.extend(
                members.iter().enumerate().map(|(place, member)| format!("{name} {place:02}: {member}")),
            );
        } else if !line.starts_with(['#', '}']) && !line.starts_with("extern") {
            pending.extend([line, " "]);
            if line.ends_with(';') {
                members.as_mut().unwrap_or(&mut items).push(std::mem::take(&mut pending).trim().to_owned());
            }
        }
    }
    items
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_struct_that_cannot_grow_has_its_count_listed() {
        let header = "/// A.\n#define LW_A 1\ntypedef struct lw_b {\n  size_t size;\n} lw_b;\n\n\
            typedef struct lw_c {\n  int x;\n} lw_c;\nint lw_d(int a,\n   int b);\n";
        let expected = [
            "#define LW_A 1",
            "lw_b 00: size_t size;",
            "lw_c has 1 members",
            "lw_c 00: int x;",
            "int lw_d(int a, int b);",
        ];
        assert_eq!(super::items(header), expected);
    }
}
