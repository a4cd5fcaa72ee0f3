// What the examples and the match leave out of Kotlin's binding: the builder, errors, interest, maps, inputs and closing.

import java.net.URI
import java.time.Duration
import lanewire.Audience
import lanewire.Client
import lanewire.ClientEvent
import lanewire.EntityDef
import lanewire.ErrorCode
import lanewire.Faults
import lanewire.FieldDef
import lanewire.FieldType
import lanewire.Interest
import lanewire.LanewireException
import lanewire.Recipient
import lanewire.RpcDef
import lanewire.Server
import lanewire.ServerEvent
import lanewire.ServerOptions
import lanewire.Value
import lanewire.Viewpoint
import lanewire.buildSchema

private val health = FieldDef("health", FieldType.simple("u8"), defaultValue = Value.Signed(100))
private val ask = RpcDef("ask", Recipient.SERVER, returns = health)
private val schema = buildSchema("tests", listOf(EntityDef("Boss", listOf(health))), listOf(ask))

private fun refused(code: ErrorCode, text: String, action: () -> Unit) {
    val error = runCatching(action).exceptionOrNull()
    check(error is LanewireException.Failed && error.code == code && text in error.text) {
        "expected $code with \"$text\", found $error"
    }
}

private fun stepUntil(server: Server, client: Client, condition: () -> Boolean) {
    val deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos()
    while (!condition()) {
        check(System.nanoTime() < deadline) { "the condition never held" }
        server.drain()
        server.tick()
        client.wait(Duration.ofMillis(5))
        client.drain()
    }
}

private fun badInputIsRefusedWithItsCause() = Server.listen(listOf(), schema).use { server ->
    val boss = server.spawn("Boss", mapOf())
    refused(ErrorCode.VALUE, "256") { server.set(boss, "health", Value.Signed(256)) }
    check(server.read(boss) == mapOf("health" to Value.Unsigned(100u)))
    refused(ErrorCode.CONFIG, "tick_rate") { Server.listen(listOf(), schema, ServerOptions(tickRate = 0u)) }
    server.shutdown()
    refused(ErrorCode.SHUT_DOWN, "shut down") { server.tick() }
}

private fun aLocalClientGetsTheServersFailure() = Server.listen(listOf(), schema).use { server ->
    Client.connectLocal(server).use { client ->
        val deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos()
        var reply: ClientEvent.Reply? = null
        while (reply == null) {
            check(System.nanoTime() < deadline) { "no reply came" }
            server.drain().filterIsInstance<ServerEvent.Call>().forEach { server.replyError(it.call, "n\u00f6") }
            server.tick()
            client.wait(Duration.ofMillis(5))
            for (event in client.drain()) {
                if (event is ClientEvent.Connected) client.call("ask", mapOf())
                if (event is ClientEvent.Reply) reply = event
            }
        }
        val failure = reply.outcome.failure
        check(failure?.code == ErrorCode.FAILED && failure.text == "n\u00f6") { "$reply" }
    }
}

private fun aViewpointAndATeamShowAScoutAndItsPlan() {
    val at = FieldDef("at", FieldType.simple("vec3"), spatial = true)
    val plan = FieldDef("plan", FieldType.simple("u8"), to = Audience.TEAM)
    val scouts = buildSchema("scouts", listOf(EntityDef("Scout", listOf(at, plan), Interest.DISTANCE, 0.5f, 30f)))
    Server.listen(listOf(), scouts, ServerOptions(gridCellSize = 4f)).use { server ->
        Client.connectLocal(server).use { client ->
            fun until(condition: () -> Boolean) = stepUntil(server, client, condition)
            val scout = server.spawn("Scout", mapOf("plan" to Value.Unsigned(9u)))
            until { server.peers().isNotEmpty() }
            val peer = server.peers().single()
            server.setViewpoints(peer, listOf(Viewpoint.At(0f, 0f, 3f, 5f)))
            until { client.contains(scout) }
            check(client.get(scout, "plan") == Value.Unsigned(0u) && server.team(scout) == null)
            server.setTeam(scout, 0u)
            server.setPeerTeam(peer, 0u)
            until { client.get(scout, "plan") == Value.Unsigned(9u) }
            check(client.typeUsage("Scout").count >= 2u)
            refused(ErrorCode.CONFIG, "radius") { server.setViewpoints(peer, listOf(Viewpoint.Following(scout, -1f))) }
        }
    }
}

private fun aTreeFollowsItsPeerToAnotherMap() = Server.listen(listOf(), schema).use { server ->
    Client.connectLocal(server).use { client ->
        val (boss, pet) = List(2) { server.spawn("Boss", mapOf()) }
        server.setParent(pet, boss)
        server.setGroup(pet, 0u)
        stepUntil(server, client) { client.contains(pet) }
        refused(ErrorCode.NO_AUTHORITY, "may not write") { client.set(pet, "health", Value.Signed(1)) }
        val cave = server.createMap("cave")
        server.setMap(boss, cave)
        server.movePeer(server.peers().single(), cave)
        stepUntil(server, client) { client.isLoading() }
        check(client.mapName() == "cave" && client.entities().isEmpty())
        client.loaded(client.map())
        stepUntil(server, client) { client.isSynced() }
        check(client.children(boss) == listOf(pet) && client.groupMembers(0u) == listOf(pet))
        server.changeMap("dunes", listOf())
        refused(ErrorCode.UNKNOWN_MAP, "does not exist") { server.mapName(cave) }
    }
}

private fun anInputCrossesALossyLink() {
    val driven = buildSchema("driven", listOf(EntityDef("Boss", listOf(health))), input = health)
    val scene = Server.listen(listOf(), driven).use { server ->
        Client.connectLocal(server, faults = Faults(loss = 0.2), seed = 1u).use { client ->
            val boss = server.spawn("Boss", mapOf())
            stepUntil(server, client) { client.contains(boss) }
            val peer = server.peers().single()
            stepUntil(server, client) {
                repeat(client.inputsDue().toInt()) { client.sendInput(Value.Signed(7)) }
                server.input(peer)?.value == Value.Unsigned(7u)
            }
            check(client.scene().get(boss, "health") == server.rewind(peer).get(boss, "health"))
            check(client.readAll("Boss") == mapOf(boss to mapOf("health" to Value.Unsigned(100u))))
            client.scene()
        }
    }
    refused(ErrorCode.SHUT_DOWN, "shut down") { scene.entities() }
}

private fun leavingUseFreesThePort() {
    val url = Server.listen(listOf("quic://127.0.0.1:0"), schema).use { server ->
        val taken = "quic://127.0.0.1:${URI(server.joinUrl()).port}"
        refused(ErrorCode.LINK, "cannot listen") { Server.listen(listOf(taken), schema) }
        taken
    }
    Server.listen(listOf(url), schema).close()
}

fun main() {
    badInputIsRefusedWithItsCause()
    aLocalClientGetsTheServersFailure()
    aViewpointAndATeamShowAScoutAndItsPlan()
    aTreeFollowsItsPeerToAnotherMap()
    anInputCrossesALossyLink()
    leavingUseFreesThePort()
}
