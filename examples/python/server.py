"""Keeps a score for each player, until the last one has left. Run it as `server.py [URL]`."""

import signal
import sys
from pathlib import Path

from lanewire import Call, Joined, Left, Pacer, Schema, Server

schema = Schema.load(Path(__file__).with_name("game.toml"))
url = sys.argv[1] if len(sys.argv) > 1 else "quic://127.0.0.1:0"

signals: list[int] = []
for number in signal.SIGINT, signal.SIGTERM:
    signal.signal(number, lambda caught, _: signals.append(caught))

with Server.listen(url, schema) as server:
    print(server.join_url, flush=True)
    pacer = Pacer(60)
    playing = True
    while playing and not signals:
        for event in server.events():
            match event:
                case Joined(peer):
                    name = server.peer(peer).join_data.decode(errors="replace")[:8]
                    server.spawn("Player", {"name": name}, owner=peer)
                case Call(rpc="add", args={"points": points}, entity=int(player)):
                    score = min(server.get(player, "score") + points, 1_000_000)
                    server.set(player, "score", score)
                    server.reply(event, score)
                case Left():
                    playing = bool(server.peers())
        server.tick()
        pacer.wait()
    # Leaving the block waits until the players have this, and all that was sent before it.
    server.close("the server was told to stop")
