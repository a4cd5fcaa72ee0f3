// Joins, and scores until it sees that it has 30 points. Run it as `ClientKt JOIN_URL`.

import java.time.Duration
import lanewire.Client
import lanewire.ClientEvent
import lanewire.ClientOptions
import lanewire.Value

fun main(args: Array<String>) {
    require(args.size == 1) { "usage: ClientKt JOIN_URL" }
    // With no schema of its own, the client takes the server's.
    Client.connect(args[0], options = ClientOptions(joinData = "Ada".toByteArray())).use { client ->
        var me: ULong? = null
        fun score() = client.call("add", mapOf("points" to Value.Unsigned(10u)), entity = me)
        while (true) {
            when (val event = client.poll()) {
                is ClientEvent.Spawned -> if (client.owns(event.entity)) {
                    me = event.entity
                    score()
                }
                is ClientEvent.Reply -> {
                    event.outcome.failure?.let { error(it.text) }
                    if ((event.outcome.result as Value.Unsigned).value < 30u) score()
                }
                is ClientEvent.Changed -> {
                    val player = client.read(event.entity)
                    val points = (player["score"] as Value.Unsigned).value
                    if (event.entity == me && points == 30uL) {
                        return println("${(player["name"] as Value.Text).value} has $points points")
                    }
                }
                is ClientEvent.Disconnected -> error(event.reason.description)
                null -> client.wait(Duration.ofMillis(100))
                else -> {}
            }
        }
    }
}
