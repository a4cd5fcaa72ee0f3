"""What the manual's Python takes for granted."""

from lanewire import Certificate, Client, Listener, MapChanged, Schema, Server, Tickets, Viewpoint

__all__ = ["Certificate", "Listener", "Tickets", "Viewpoint"]

server: Server
client: Client
schema: Schema
event: MapChanged
url = pem = ticket = stored = ""
peer = player = chest = boss = driver = car = 0
