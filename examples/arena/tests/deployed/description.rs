//! Agones's description of its sidecar's API, from the folder that `LANEWIRE_AGONES_API` names.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value;

const VARIABLE: &str = "LANEWIRE_AGONES_API";

pub(crate) static DESCRIPTION: LazyLock<Option<Description>> = LazyLock::new(|| {
    let Some(folder) = env::var_os(VARIABLE).map(PathBuf::from) else {
        // The test runner would swallow `eprintln!`.
        writeln!(io::stderr(), "SKIPPED: checks against Agones's API, because {VARIABLE} is not set")
            .unwrap();
        return None;
    };
    let read = |name| serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap();
    Some(Description(["sdk.swagger.json", "beta.swagger.json"].map(read)))
});

/// The stable and the beta API. The alpha one is off in a default installation.
pub(crate) struct Description([Value; 2]);

impl Description {
    pub(crate) fn check_request(&self, method: &str, path: &str, body: Option<&Value>) -> Result<(), String> {
        let (file, operation) = self.operation(method, path)?;
        let mut parameters = operation["parameters"].as_array().into_iter().flatten();
        match (parameters.find(|parameter| parameter["in"] == "body"), body) {
            (Some(parameter), Some(body)) => check(file, &parameter["schema"], body),
            (None, None) => Ok(()),
            (Some(_), None) => Err("the body is missing".into()),
            (None, Some(_)) => Err("the call has no body".into()),
        }
    }

    pub(crate) fn check_answer(&self, method: &str, path: &str, answer: &Value) -> Result<(), String> {
        let (file, operation) = self.operation(method, path)?;
        check(file, &operation["responses"]["200"]["schema"], answer)
    }

    fn operation(&self, method: &str, path: &str) -> Result<(&Value, &Value), String> {
        let fits = |template: &str| match template.split_once('{') {
            Some((before, rest)) => path
                .strip_prefix(before)
                .and_then(|path| path.strip_suffix(rest.split_once('}').unwrap().1))
                .is_some_and(|name| !name.is_empty() && !name.contains('/')),
            None => template == path,
        };
        let found = self.0.iter().find_map(|file| {
            let mut paths = file["paths"].as_object().unwrap().iter().filter(|(template, _)| fits(template));
            Some((file, paths.find_map(|(_, methods)| methods.get(method.to_lowercase()))?))
        });
        found.ok_or_else(|| format!("there is no {method} {path}"))
    }
}

/// Stricter than the sidecar, which ignores a field that it does not know, and so hides a misspelling.
fn check(file: &Value, schema: &Value, value: &Value) -> Result<(), String> {
    if let Some(reference) = schema["$ref"].as_str() {
        return check(file, file.pointer(&reference[1..]).unwrap(), value);
    }
    match (schema["type"].as_str().unwrap(), value) {
        ("object", Value::Object(fields)) => fields.iter().try_for_each(|(name, value)| {
            let field = schema["properties"].get(name).or(schema.get("additionalProperties"));
            check(file, field.ok_or_else(|| format!("there is no field {name}"))?, value)
        }),
        ("array", Value::Array(items)) => {
            items.iter().try_for_each(|item| check(file, &schema["items"], item))
        }
        ("string", Value::String(text)) if schema["format"] != "int64" || text.parse::<i64>().is_ok() => {
            Ok(())
        }
        ("integer", Value::Number(number)) if number.is_i64() => Ok(()),
        ("boolean", Value::Bool(_)) => Ok(()),
        (kind, _) => Err(format!("{value} is not of type {kind}, format {}", schema["format"])),
    }
}
