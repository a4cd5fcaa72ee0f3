"""The Python client of the cross-language match: `player.py URL SEED PLAYERS`."""

import struct
import sys

from lanewire import Call, Client, Connected, Disconnected, MapChanged, Reply, Schema, Spawned, Value

VARIANTS = {"team": ["Red", "Green", "Blue"], "order": ["Wait", "Go"]}


def words(client: Client, player: int, name: str, value: Value) -> list[Value]:
    match name, value:
        case "seventh", _:
            return list(struct.unpack("Q", struct.pack("d", value)))
        case "itself", _:
            return [int(value == player)]
        case "caller", _:
            return [int(value == client.peer_id)]
        case "bonus", _:
            return [0] if value is None else [1, value]
        case "blob" | "path", _:
            return [len(value), *value]
        case "scores", _:
            return [len(value), *(word for entry in sorted(value.items()) for word in entry)]
        case "answer", _:
            return [value["label"], value["count"]]
        case "team" | "order", str():
            return [VARIANTS[name].index(value)]
        case "order", _:
            [(variant, payload)] = value.items()
            return [VARIANTS[name].index(variant), payload]
        case _, bool():
            return [int(value)]
        case _, float():
            return list(struct.unpack("I", struct.pack("f", value)))
        case _, list():
            return [word for axis in value for word in words(client, player, name, axis)]
    return [value]


def hat_line(client: Client, hat: int) -> str:
    fields, parent, held = client.read(hat), client.parent(hat), int(client.authority(hat) is not None)
    wearer = None if parent is None else client.get(parent, "seed")
    return f"hat {fields['seed']} {fields['tilt']} {wearer} {client.group(hat)} {held}"


def main(url: str, seed: int) -> None:
    schema = Schema.load("tests/match/match.toml")
    with Client.connect(url, schema) as client:
        result = None
        while result is None or client.map_name != "finale" or not client.is_synced:
            client.wait(0.05)
            for event in client.events():
                match event:
                    case Connected():
                        client.call("enter", {"seed": seed})
                    case Call(rpc="challenge", args={"item": item}, entity=int(player)):
                        client.set(player, "mark", seed + 1)
                        client.reply(event, {"label": item["label"] + "ü", "count": item["count"] + seed})
                    case Spawned(hat, "Hat") if client.has_authority(hat):
                        client.set(hat, "tilt", 2 * seed)
                    case MapChanged():
                        client.loaded(event.map)
                    case Reply():
                        result = event.result()
                    case Disconnected(reason):
                        sys.exit(reason.description)
        lines = [f"result {result}", f"map {client.map_name} {len(client.entities('Litter'))}"]
        lines += [hat_line(client, hat) for hat in client.entities("Hat")]
        for player in client.entities("Player"):
            fields = client.read(player)
            shown = (words(client, player, name, fields[name]) for name in schema.fields("Player"))
            lines.append(" ".join(["player", *(str(word) for field in shown for word in field)]))
        sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
        sys.stdout.buffer.flush()


main(sys.argv[1], int(sys.argv[2]))
