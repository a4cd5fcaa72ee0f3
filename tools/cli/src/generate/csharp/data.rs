//! Writes structs, enums and unions, and names the C# type and the codec of any type.

use anyhow::{Result, bail};
use lanewire::schema::{EnumDef, Field, Type};

use super::{File, RESERVED_TYPES, block, doc, members, parameter};
use crate::generate::names::{Scope, pascal_case};

/// A field or an argument, as C# spells it.
pub(super) struct Member {
    pub(super) name: String,
    pub(super) parameter: String,
    pub(super) ty: String,
    pub(super) codec: String,
    pub(super) doc: String,
}

impl File {
    pub(super) fn members(&self, fields: &[Field], scope: &mut Scope) -> Result<Vec<Member>> {
        let member = |field: &Field| {
            let (name, (ty, codec)) =
                (scope.claim(pascal_case(&field.name, "Field")), self.ty(&field.ty, "")?);
            Ok(Member { parameter: parameter(&name), name, ty, codec, doc: doc(&field.description) })
        };
        fields.iter().map(member).collect()
    }

    /// The C# type, with `prefix` before the schema's own types, and an expression for its codec.
    pub(super) fn ty(&self, ty: &Type, prefix: &str) -> Result<(String, String)> {
        let (name, codec) = match ty {
            Type::Bool => ("bool", "Bool"),
            Type::U8 => ("byte", "U8"),
            Type::U16 => ("ushort", "U16"),
            Type::U32 => ("uint", "U32"),
            Type::U64 => ("ulong", "U64"),
            Type::I8 => ("sbyte", "I8"),
            Type::I16 => ("short", "I16"),
            Type::I32 => ("int", "I32"),
            Type::I64 => ("long", "I64"),
            Type::F32 => ("float", "F32"),
            Type::F64 => ("double", "F64"),
            Type::Vec2 => ("Vector2", "Vec2"),
            Type::Vec3 => ("Vector3", "Vec3"),
            Type::Quat => ("Quaternion", "Quat"),
            Type::String => ("string", "String"),
            Type::Bytes => ("byte[]", "Bytes"),
            Type::Entity => ("EntityId", "Entity"),
            Type::Peer => ("PeerId", "Peer"),
            _ => return self.composite(ty, prefix),
        };
        Ok((name.into(), format!("Codec.{codec}")))
    }

    fn composite(&self, ty: &Type, prefix: &str) -> Result<(String, String)> {
        Ok(match ty {
            Type::Optional(content) => {
                let (name, codec) = self.ty(content, prefix)?;
                match **content {
                    Type::Optional(_) => {
                        (format!("ValueTuple<{name}>?"), format!("Codec.Optional(Codec.Wrapped({codec}))"))
                    }
                    _ if is_class(content) => (format!("{name}?"), format!("Codec.OptionalObject({codec})")),
                    _ => (format!("{name}?"), format!("Codec.Optional({codec})")),
                }
            }
            Type::List(element) => {
                let (name, codec) = self.ty(element, prefix)?;
                (format!("IReadOnlyList<{name}>"), format!("Codec.List({codec})"))
            }
            Type::Map(key, value) => {
                let ((key, key_codec), (name, codec)) = (self.ty(key, prefix)?, self.ty(value, prefix)?);
                (format!("IReadOnlyDictionary<{key}, {name}>"), format!("Codec.Map({key_codec}, {codec})"))
            }
            Type::Struct(_) | Type::Enum(_) => {
                let name = &self.types[&ty.to_string()];
                (format!("{prefix}{name}"), format!("Codecs.{name}"))
            }
            _ => bail!("cannot write the type {ty} in C#"),
        })
    }

    pub(super) fn declare(&mut self, ty: &Type) -> Result<()> {
        let name = self.ty(ty, "")?.0;
        let (item, write, read) = match ty {
            Type::Struct(def) => {
                let fields = self.members(&def.fields, &mut members(&format!("{name} Default")))?;
                let defaults = def.fields.iter().map(|field| self.value(&field.default_value(), &field.ty));
                structure(&name, &fields, &defaults.collect::<Result<Vec<_>>>()?)
            }
            Type::Enum(def) if is_class(ty) => self.union(&name, def)?,
            Type::Enum(def) => {
                let variants = variant_names(&name, def).into_iter().map(|variant| variant + ",");
                let item = block(&format!("public enum {name}"), variants);
                (item, "to.Variant((int)value)".into(), format!("({name})reader.Variant()"))
            }
            _ => bail!("cannot declare {ty} in C#"),
        };
        self.items.push(item);
        let halves = format!("(to, value) => {write},\nreader => {read}").replace('\n', "\n    ");
        self.codecs.push(format!(
            "public static readonly Codec<{name}> {name} = new Codec<{name}>(\n    {halves});"
        ));
        Ok(())
    }

    /// What names one of the schema's types where a member or an inner class may hide it.
    pub(super) fn full_prefix(&self) -> String {
        format!("global::{}.", self.title)
    }

    /// A class with a class inside it for each variant. Those may hide outer types, which are therefore named in full.
    fn union(&self, name: &str, def: &EnumDef) -> Result<(String, String, String)> {
        let prefix = self.full_prefix();
        let (mut classes, mut writes, mut reads) =
            (vec![format!("private {name}() {{ }}")], Vec::new(), Vec::new());
        for (index, (variant, class)) in def.variants.iter().zip(variant_names(name, def)).enumerate() {
            let head = format!("public sealed class {class} : {name}");
            if let Some(payload) = &variant.payload {
                let (ty, codec) = self.ty(&payload.ty, &prefix)?;
                let parts = [
                    format!("public {class}({ty} value) => Value = value;"),
                    format!("public {ty} Value {{ get; }}"),
                ];
                classes.push(doc(&payload.description) + &block(&head, parts));
                writes.push(format!(
                    "{name}.{class} it => to.VariantWithValue({index}).Add({codec}, it.Value),"
                ));
                reads.push(format!("{index} => new {name}.{class}(reader.Read({codec})),"));
            } else {
                classes.push(format!("{head} {{ }}"));
                writes.push(format!("{name}.{class} _ => to.Variant({index}),"));
                reads.push(format!("{index} => new {name}.{class}(),"));
            }
        }
        writes.push(
            "_ => throw new System.ArgumentNullException(\"value\", \"a union cannot be null\"),".into(),
        );
        reads.push(
            "_ => throw new System.InvalidOperationException(\"the endpoint has another schema\"),".into(),
        );
        let item = block(&format!("public abstract class {name}"), classes);
        Ok((item, block("_ = value switch", writes), block("reader.Variant() switch", reads)))
    }
}

/// The members of the enum, or the classes inside the union, that C# calls `name`.
pub(super) fn variant_names(name: &str, def: &EnumDef) -> Vec<String> {
    let mut scope = members(&format!("{} {name}", if is_union(def) { RESERVED_TYPES } else { "" }));
    def.variants.iter().map(|it| scope.claim(pascal_case(&it.name, "Variant"))).collect()
}

pub(super) fn is_union(def: &EnumDef) -> bool {
    def.variants.iter().any(|variant| variant.payload.is_some())
}

fn is_class(ty: &Type) -> bool {
    match ty {
        Type::Enum(def) => is_union(def),
        _ => matches!(ty, Type::String | Type::Bytes | Type::List(_) | Type::Map(..)),
    }
}

pub(super) fn join(members: &[Member], between: &str, each: impl Fn(&Member) -> String) -> String {
    members.iter().map(each).collect::<Vec<_>>().join(between)
}

/// The declaration, and the two halves of the codec.
fn structure(name: &str, fields: &[Member], defaults: &[String]) -> (String, String, String) {
    let parameters = join(fields, ", ", |it| format!("{} {}", it.ty, it.parameter));
    let assignments = fields.iter().map(|it| format!("{} = {};", it.name, it.parameter));
    let constructor =
        (!fields.is_empty()).then(|| block(&format!("public {name}({parameters})"), assignments));
    let declared = fields.iter().map(|it| format!("{}public {} {};", it.doc, it.ty, it.name));
    // C# 9 lets no code run for `new T()` or `default` of a struct.
    let default = format!(
        "/// <summary>One with the schema's defaults, which <c>new {name}()</c> lacks.</summary>\n\
         public static {name} Default => new {name}({});",
        defaults.join(", ")
    );
    let item = block(&format!("public struct {name}"), declared.chain(constructor).chain([default]));
    let adds = join(fields, "", |it| format!(".Add({}, value.{})", it.codec, it.name));
    let reads = join(fields, ", ", |it| format!("reader.Read({})", it.codec));
    let read = format!("{{ reader.Struct(); return new {name}({reads}); }}");
    (item, format!("to.Struct({}){adds}", fields.len()), read)
}
