// The Kotlin client of the cross-language match: `MatchKt URL SEED PLAYERS`.

import java.time.Duration
import lanewire.Client
import lanewire.ClientEvent
import lanewire.IncomingCall
import lanewire.Schema
import lanewire.Value

private val variants = mapOf("team" to listOf("Red", "Green", "Blue"), "order" to listOf("Wait", "Go"))

private val Value?.unsigned get() = (this as Value.Unsigned).value
private val Value?.text get() = (this as Value.Text).value
private val Value?.fields get() = (this as Value.Fields).value
private val Value?.items get() = (this as Value.Items).value

private fun bit(flag: Boolean) = if (flag) "1" else "0"

private fun counted(elements: List<String>) = (listOf("${elements.size}") + elements).joinToString(" ")

private fun plain(value: Value?): String = when (value) {
    is Value.Flag -> bit(value.value)
    is Value.Signed -> "${value.value}"
    is Value.Unsigned -> "${value.value}"
    is Value.Real -> "${value.value.toFloat().toRawBits().toUInt()}"
    is Value.Text -> value.value
    is Value.Blob -> counted(value.value.map { "${it.toUByte()}" })
    is Value.Items -> value.value.joinToString(" ") { plain(it) }
    is Value.Entries -> counted(value.value.map { "${plain(it.key)} ${plain(it.value)}" })
    else -> error("unexpected $value")
}

private fun show(client: Client, player: ULong, name: String): String {
    val value = client.get(player, name)
    return when (name) {
        "seventh" -> "${(value as Value.Real).value.toRawBits().toULong()}"
        "itself" -> bit(value.unsigned == player)
        "caller" -> bit(value.unsigned == client.peerId())
        "bonus" -> if (value is Value.Null) "0" else "1 ${plain(value)}"
        "path" -> counted(value.items.map { plain(it) })
        "answer" -> "${plain(value.fields["label"])} ${plain(value.fields["count"])}"
        in variants -> if (value is Value.Text) {
            "${variants.getValue(name).indexOf(value.value)}"
        } else {
            val (variant, payload) = value.fields.entries.single()
            "${variants.getValue(name).indexOf(variant)} ${plain(payload)}"
        }
        else -> plain(value)
    }
}

private fun answer(client: Client, call: IncomingCall, seed: ULong) {
    client.set(checkNotNull(call.entity), "mark", Value.Unsigned(seed + 1u))
    val item = call.args["item"].fields
    val label = Value.Text(item["label"].text + "\u00fc")
    val count = Value.Unsigned(item["count"].unsigned + seed)
    client.reply(call, Value.Fields(mapOf("label" to label, "count" to count)))
}

private fun showHat(client: Client, hat: ULong): String {
    val wearer = plain(client.get(checkNotNull(client.parent(hat)), "seed"))
    val (seed, tilt) = listOf("seed", "tilt").map { plain(client.get(hat, it)) }
    return "hat $seed $tilt $wearer ${client.group(hat)} ${bit(client.authority(hat) != null)}"
}

fun main(args: Array<String>) {
    val seed = args[1].toULong()
    val schema = Schema.load("tests/match/match.toml")
    Client.connect(args[0], schema).use { client ->
        var result: ULong? = null
        while (result == null || client.mapName() != "finale" || !client.isSynced()) {
            client.wait(Duration.ofMillis(50))
            for (event in generateSequence { client.poll() }) {
                when (event) {
                    is ClientEvent.Connected -> client.call("enter", mapOf("seed" to Value.Unsigned(seed)))
                    is ClientEvent.Call -> answer(client, event.call, seed)
                    is ClientEvent.Reply -> result = (event.outcome.result ?: error("${event.outcome.failure}")).unsigned
                    is ClientEvent.Spawned -> if (event.entityType == "Hat" && client.hasAuthority(event.entity)) {
                        client.set(event.entity, "tilt", Value.Unsigned(2u * seed))
                    }
                    is ClientEvent.MapChanged -> client.loaded(event.map)
                    is ClientEvent.Disconnected -> error(event.reason.description)
                    else -> {}
                }
            }
        }
        val lines = client.entities("Player").map { player ->
            "player " + schema.fields("Player").joinToString(" ") { show(client, player, it) }
        }
        val head = listOf("result $result", "map ${client.mapName()} ${client.entities("Litter").size}")
        val hats = client.entities("Hat").map { showHat(client, it) }
        // Bytes, since the JVM would encode text as the locale says.
        System.out.write((head + lines + hats).joinToString("") { "$it\n" }.toByteArray())
        System.out.flush()
    }
}
