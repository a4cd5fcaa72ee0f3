//! The part of the sidecar's API that the stand-in has, and the test that holds it to Agones's own description.
//!
//! A shape is a type's name, an array of one shape, or an object of shapes in which `*` stands for any key.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};

const COUNTER: &str = "/v1beta1/counters/";

/// Each call's method, path, body or null, and answer.
fn calls() -> Vec<(&'static str, &'static str, Value, Value)> {
    let (texts, counter) = (json!({ "*": "string" }), json!({ "count": "int64", "capacity": "int64" }));
    let game_server = json!({
        "object_meta": { "name": "string", "deletion_timestamp": "int64", "labels": texts, "annotations": texts },
        "spec": { "health": { "disabled": "boolean", "period_seconds": "int32" } },
        "status": {
            "state": "string",
            "address": "string",
            "ports": [{ "name": "string", "port": "int32" }],
            "counters": { "*": counter },
        },
    });
    let mut calls = vec![
        ("GET", "/gameserver", Value::Null, game_server),
        ("PUT", "/metadata/annotation", json!({ "key": "string", "value": "string" }), json!({})),
        ("PATCH", COUNTER, counter.clone(), counter),
    ];
    calls.extend(
        ["/ready", "/health", "/allocate", "/shutdown"].map(|path| ("POST", path, json!({}), json!({}))),
    );
    calls
}

/// Returns the shape that the answer must have.
pub(crate) fn check_request(method: &str, path: &str, body: Option<&Value>) -> Result<Value, String> {
    let fits = |known: &str| known == path || (known == COUNTER && path.starts_with(COUNTER));
    let call = calls().into_iter().find(|call| call.0 == method && fits(call.1));
    let (.., shape, answer) = call.ok_or_else(|| format!("there is no {method} {path}"))?;
    match (shape, body) {
        (Value::Null, None) => Ok(answer),
        (Value::Null, Some(_)) => Err("the call has no body".into()),
        (_, None) => Err("the body is missing".into()),
        (shape, Some(body)) => check(&shape, body).map(|()| answer),
    }
}

/// Stricter than the sidecar, which ignores a field that it does not know, and so hides a misspelling.
pub(crate) fn check(shape: &Value, value: &Value) -> Result<(), String> {
    let fits = match (shape, value) {
        (Value::Object(known), Value::Object(fields)) => {
            return fields.iter().try_for_each(|(name, value)| {
                check(
                    known.get(name).or(known.get("*")).ok_or_else(|| format!("there is no field {name}"))?,
                    value,
                )
            });
        }
        (Value::Array(known), Value::Array(items)) => {
            return items.iter().try_for_each(|item| check(&known[0], item));
        }
        (_, Value::String(text)) => shape == "string" || (shape == "int64" && text.parse::<i64>().is_ok()),
        (_, Value::Number(number)) => shape == "int32" && number.is_i64(),
        (_, Value::Bool(_)) => shape == "boolean",
        _ => false,
    };
    if fits { Ok(()) } else { Err(format!("{value} is not of type {}", shape.as_str().unwrap_or("object"))) }
}

/// Asserts that an OpenAPI schema allows all that a shape does.
fn assert_allowed(file: &Value, schema: &Value, shape: &Value) {
    let schema = schema["$ref"].as_str().map_or(schema, |reference| file.pointer(&reference[1..]).unwrap());
    match shape {
        Value::Object(fields) => {
            assert_eq!(schema["type"], "object");
            for (name, shape) in fields {
                let field =
                    if name == "*" { &schema["additionalProperties"] } else { &schema["properties"][name] };
                assert_allowed(file, field, shape);
            }
        }
        Value::Array(items) => assert_allowed(file, &schema["items"], &items[0]),
        _ => assert_eq!(schema.get("format").unwrap_or(&schema["type"]), shape),
    }
}

#[test]
#[ignore = "needs LANEWIRE_AGONES_API, the folder sdks/swagger of Agones's source"]
fn agones_describes_each_call_as_the_stand_in_has_it() {
    let folder = PathBuf::from(env::var_os("LANEWIRE_AGONES_API").expect("LANEWIRE_AGONES_API is not set"));
    for (method, path, body, answer) in calls() {
        let (name, path) = match path {
            COUNTER => ("beta.swagger.json", format!("{COUNTER}{{counterUpdateRequest.name}}")),
            _ => ("sdk.swagger.json", path.to_owned()),
        };
        let file: Value = serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap();
        let operation = &file["paths"][&path][method.to_lowercase()];
        assert_allowed(&file, &operation["responses"]["200"]["schema"], &answer);
        let theirs = operation["parameters"].as_array().into_iter().flatten().find(|it| it["in"] == "body");
        assert_eq!(theirs.is_none(), body.is_null(), "{path}");
        theirs.inspect(|parameter| assert_allowed(&file, &parameter["schema"], &body));
    }
}
