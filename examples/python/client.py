"""Joins, and scores until it sees that it has 30 points. Run it as `client.py JOIN_URL`."""

import sys

from lanewire import Changed, Client, Disconnected, Reply, Spawned

if len(sys.argv) != 2:
    sys.exit("usage: client.py JOIN_URL")

# With no schema of its own, the client takes the server's.
with Client.connect(sys.argv[1], join_data=b"Ada") as client:
    me = None
    playing = True
    while playing:
        client.wait(0.1)
        for event in client.events():
            match event:
                case Spawned(entity) if client.owns(entity):
                    me = entity
                    client.call("add", {"points": 10}, entity=me)
                case Reply() if event.result() < 30:
                    client.call("add", {"points": 10}, entity=me)
                case Changed(entity) if entity == me and client.get(entity, "score") == 30:
                    print("{name} has {score} points".format_map(client.read(entity)))
                    playing = False
                case Disconnected(reason):
                    sys.exit(reason.description)
