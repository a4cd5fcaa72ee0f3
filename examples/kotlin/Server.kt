// Keeps a score for each player, until the last one has left. Run it as `ServerKt [URL]` beside game.toml.

import java.util.concurrent.atomic.AtomicBoolean
import lanewire.Pacer
import lanewire.Schema
import lanewire.Server
import lanewire.ServerEvent
import lanewire.Value
import sun.misc.Signal

fun main(args: Array<String>) {
    val url = args.firstOrNull() ?: "quic://127.0.0.1:0"
    val stop = AtomicBoolean()
    for (name in listOf("INT", "TERM")) Signal.handle(Signal(name)) { stop.set(true) }
    Server.listen(listOf(url), Schema.load("game.toml")).use { server ->
        println(server.joinUrl())
        val pacer = Pacer(60u)
        while (!stop.get()) {
            when (val event = server.poll()) {
                is ServerEvent.Joined -> {
                    val name = server.peer(event.peer).joinData.take(8).toByteArray().decodeToString()
                    server.spawn("Player", mapOf("name" to Value.Text(name)), owner = event.peer)
                }
                is ServerEvent.Call -> {
                    val player = checkNotNull(event.call.entity)
                    val points = event.call.args["points"] as Value.Unsigned
                    val before = server.get(player, "score") as Value.Unsigned
                    val score = Value.Unsigned(minOf(before.value + points.value, 1_000_000uL))
                    server.set(player, "score", score)
                    server.reply(event.call, score)
                }
                is ServerEvent.Left -> if (server.peers().isEmpty()) return
                null -> {
                    server.tick()
                    pacer.waitForTick()
                }
                else -> {}
            }
        }
        server.closeWith("the server was told to stop")
        // This waits until the players have the reason, and all that was sent before it.
        server.shutdown()
    }
}
