"""Schemas that are built at run time, and bad ones."""

import lanewire
from lanewire import Delivery, Disconnected, EntityDef, ErrorCode, LaneDef, Recipient, RpcDef, Schema, field
from rig import Rig


class Schemas(Rig):
    def test_a_built_schema_binds_to_a_file_by_name(self) -> None:
        item = lanewire.struct_of("Item", field("count", "u8"), field("label", "string"))
        order = lanewire.enum_of("Order", field("Give", item), "Wait")
        fields = [
            field("order", order),
            field("bag", lanewire.list_of(item)),
            field("scores", lanewire.map_of("i16", "string")),
            field("level", "f32", quantized=(0, 8, 0.25)),
            field("newer", lanewire.optional_of(item), default={"count": 5}),
        ]
        rpc = RpcDef(
            name="trade",
            to=Recipient.SERVER,
            on="Thing",
            args=[field("item", item)],
            returns=field("", order),
        )
        lane = LaneDef(name="chat", delivery=Delivery.RELIABLE)
        schema = Schema.build("tests", [EntityDef(name="Thing", fields=fields)], [rpc], [lane])
        self.assertEqual((schema.entity_types, schema.rpcs), (["Thing"], ["trade"]))
        self.assertIn("chat", schema.lanes)
        written = {"order": "Wait", "bag": [{"label": "a", "count": 2}], "scores": {1: "x"}, "level": 0.5}
        thing = self.host().spawn("Thing", written)
        client, _ = self.join(schema)
        self.assertEqual(client.read(thing), {**written, "newer": {"count": 5, "label": ""}})

    def test_a_conflict_is_named(self) -> None:
        self.host()
        client = self.dial(Schema.build("tests", [EntityDef(name="Thing", fields=[field("title", "vec3")])]))
        self.assertIn("title", self.take(client, Disconnected).reason.text)

    def test_a_bad_schema_is_refused_with_the_cause(self) -> None:
        with self.refused(ErrorCode.SCHEMA, "line 3"):
            Schema.from_toml('name = "x"\n[entity.A]\nb = "u9"')
        with self.refused(ErrorCode.SCHEMA, "absent.toml"):
            Schema.load("absent.toml")
        with self.refused(ErrorCode.SCHEMA, "u9"):
            field("b", "u9")
        with self.refused(ErrorCode.SCHEMA, "300"):
            Schema.build("x", [EntityDef(name="A", fields=[field("b", "u8", default=300)])])
        kind = lanewire.list_of("u8")
        with self.refused(ErrorCode.SCHEMA, "nest"):
            for _ in range(100):
                kind = lanewire.list_of(kind)
