//! Writes the views of entities, the methods that make calls and pass inputs, and the types of calls that arrive.

use anyhow::Result;
use lanewire::Schema;
use lanewire::schema::{EntityDef, Field, Recipient, RpcDef};

use super::data::join;
use super::{File, block, doc, literal, members};
use crate::generate::names::pascal_case;

impl File {
    pub(super) fn views(&mut self, schema: &Schema) -> Result<()> {
        let targets = schema.entity_types().iter().map(|def| Some(&def.name)).chain([None]);
        let mut callers = Vec::new();
        for on in targets.filter(|on| schema.rpcs().iter().any(|def| def.on.as_ref() == *on)) {
            callers
                .push((on, on.map_or("Rpc".into(), |on| self.scope.claim(format!("{}Rpc", self.types[on])))));
        }
        let caller_of = |on| callers.iter().find(|(target, _)| *target == on).map(|(_, name)| name);
        for def in schema.entity_types() {
            self.entity(def, caller_of(Some(&def.name)))?;
        }
        let taken = Vec::from_iter(callers.iter().map(|(_, name)| &**name)).join(" ");
        let mut scope = members(&format!("Rpcs {taken}"));
        let named: Vec<_> =
            schema.rpcs().iter().map(|def| (scope.claim(pascal_case(&def.name, "Rpc")), def)).collect();
        for (on, caller) in &callers {
            let (entity, given) =
                if on.is_some() { (", EntityId entity", "entity") } else { ("", "default") };
            let mut parts = vec![
                "private readonly Endpoint endpoint;".into(),
                "private readonly EntityId entity;".into(),
                format!(
                    "public {caller}(Endpoint endpoint{entity}) => (this.endpoint, this.entity) = (endpoint, {given});"
                ),
            ];
            for (name, def) in named.iter().filter(|(_, def)| def.on.as_ref() == *on) {
                parts.push(self.method(name, def)?);
            }
            self.items.push(block(&format!("public readonly struct {caller}"), parts));
        }
        named.iter().try_for_each(|(name, def)| self.arrival(name, def))?;
        let ids = named.iter().map(|(name, def)| {
            format!("public static readonly RpcId {name} = Schema.Rpc({});", literal(&def.name))
        });
        self.items.push(block("public static class Rpcs", ids));
        schema.input().map_or(Ok(()), |input| self.input(input))
    }

    /// The calls that take or give the input, with its codec filled in.
    fn input(&mut self, input: &Field) -> Result<()> {
        let (ty, codec) = self.ty(&input.ty, "")?;
        // A container's codec is made by a call, which a frame must not repeat.
        let kept = self.scope.claim("InputCodec".into());
        self.items.extend([
            format!("private static readonly Codec<{ty}> {kept} = {codec};"),
            format!(
                "/// <summary>Queues one tick's input, and returns its number.</summary>\n\
                 public static ulong SendInput(Client client, {ty} input) => client.SendInput({kept}, input);"
            ),
            format!(
                "/// <summary>An input that was sent, as the server reads it.</summary>\n\
                 public static {ty} GetInput(Client client, ulong number) => client.GetInput({kept}, number);"
            ),
            format!(
                "/// <summary>A peer's input for this tick, or null.</summary>\n\
                 public static Input<{ty}>? GetInput(Server server, PeerId peer) => server.GetInput({kept}, peer);"
            ),
        ]);
        Ok(())
    }

    fn entity(&mut self, def: &EntityDef, caller: Option<&String>) -> Result<()> {
        let (name, quoted) = (&self.types[&def.name], literal(&def.name));
        let mut scope = members(&format!("{name} All Endpoint Fields From Id Owner Rpc Spawn Type"));
        let fields = self.members(&def.fields, &mut scope)?;
        let mut parts = vec![
            format!("public static readonly EntityTypeId Type = Schema.EntityType({quoted});"),
            format!("public {name}(Endpoint endpoint, EntityId id) => (Endpoint, Id) = (endpoint, id);"),
            "public Endpoint Endpoint { get; }".into(),
            "public EntityId Id { get; }".into(),
            "public PeerId Owner => Endpoint.OwnerOf(Id);".into(),
        ];
        parts.extend(caller.map(|caller| format!("public {caller} Rpc => new {caller}(Endpoint, Id);")));
        parts.extend(fields.iter().map(|it| {
            let (get, set) =
                (format!("Get(Id, Fields.{})", it.name), format!("Set(Id, Fields.{}, value)", it.name));
            format!(
                "{}public {} {} {{ get => Endpoint.{get}; set => Endpoint.{set}; }}",
                it.doc, it.ty, it.name
            )
        }));
        parts.push(format!(
            "public static {name} Spawn(Server server, PeerId owner = default, FieldValues? values = null) =>\n    \
             new {name}(server, server.Spawn(Type, owner, values));"
        ));
        parts.push(format!(
            "/// <summary>A new list of those that are here, of any owner or of one.</summary>\n\
             public static {name}[] All(Endpoint endpoint, PeerId owner = default) =>\n    \
             System.Array.ConvertAll(endpoint.Entities(Type, owner).ToArray(), id => new {name}(endpoint, id));"
        ));
        parts.push(format!(
            "/// <summary>The one that an event spawned, changed or despawned, or null.</summary>\n\
             public static {name}? From(in Event e) => e.EntityType == Type ? new {name}(e.Endpoint, e.Entity) : null;"
        ));
        let ids = fields.iter().zip(&def.fields).map(|(it, field)| {
            let found = format!("Schema.Field({quoted}, {}, {})", literal(&field.name), it.codec);
            format!("public static readonly Field<{}> {} = {found};", it.ty, it.name)
        });
        parts.push(block("public static class Fields", ids));
        self.items.push(doc(&def.description) + &block(&format!("public readonly struct {name}"), parts));
        Ok(())
    }

    fn method(&self, name: &str, def: &RpcDef) -> Result<String> {
        let args = self.members(&def.args, &mut members("Cancellation Recipient"))?;
        let to_peer = def.to == Recipient::Peer;
        let mut parameters = Vec::from_iter(to_peer.then(|| "PeerId recipient".to_owned()));
        parameters.extend(args.iter().map(|it| format!("{} {}", it.ty, it.parameter)));
        let adds = join(&args, "", |it| format!(".Add({}, {})", it.codec, it.parameter));
        let call = format!("Rpcs.{name}, this.endpoint.Arguments(){adds}");
        let target = if to_peer { "this.entity, recipient" } else { "this.entity, default" };
        let (result, body) = match &def.returns {
            None => ("void".into(), format!("Call({call}, {target})")),
            Some(result) => {
                let (ty, codec) = self.ty(&result.ty, "")?;
                parameters.push("CancellationToken cancellation = default".into());
                (format!("Task<{ty}>"), format!("CallAsync({call}, {codec}, {target}, cancellation)"))
            }
        };
        let (doc, parameters) = (doc(&def.description), parameters.join(", "));
        Ok(format!("{doc}public {result} {name}({parameters}) =>\n    this.endpoint.{body};"))
    }

    /// A copy of a call that has arrived, which can be kept and answered later.
    fn arrival(&mut self, rpc: &str, def: &RpcDef) -> Result<()> {
        let name = self.scope.claim(format!("{rpc}Call"));
        let args = self.members(
            &def.args,
            &mut members(&format!("{name} Caller From Reply ReplyError Rpcs Target ViewTick")),
        )?;
        let (mut parts, mut body) =
            (vec!["public PeerId Caller { get; }".into()], vec!["Caller = e.Peer;".into()]);
        if def.to == Recipient::Server {
            parts.push("public double? ViewTick { get; }".into());
            body.push("ViewTick = e.ViewTick;".into());
        }
        if let Some(on) = &def.on {
            parts.push(format!("public {} Target {{ get; }}", self.types[on]));
            body.push(format!("Target = new {}(e.Endpoint, e.Entity);", self.types[on]));
        }
        body.extend((!args.is_empty()).then(|| "var args = e.Arguments();".into()));
        for it in &args {
            parts.push(format!("{}public {} {} {{ get; }}", it.doc, it.ty, it.name));
            body.push(format!("{} = args.Read({});", it.name, it.codec));
        }
        if let Some(result) = &def.returns {
            let (ty, codec) = self.ty(&result.ty, "")?;
            parts.insert(0, "private readonly Request request;".into());
            parts.push(format!("public void Reply({ty} result) => request.Reply({codec}, result);"));
            parts.push("public void ReplyError(string error) => request.ReplyError(error);".into());
            body.push("request = e.Request;".into());
        }
        parts.push(block(&format!("private {name}(in Event e)"), body));
        parts.push(format!(
            "/// <summary>The call, if the event is one of this RPC, or null.</summary>\n\
             public static {name}? From(in Event e) => e.Kind == EventKind.Call && e.Rpc == Rpcs.{rpc} ? new {name}(e) : null;"
        ));
        self.items.push(doc(&def.description) + &block(&format!("public readonly struct {name}"), parts));
        Ok(())
    }
}
