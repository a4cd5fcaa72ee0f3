// Keeps a score for each player, until the last one has left. Run it as `TallyServer [URL]` beside game.toml.

import Foundation
import Lanewire

let stop = DispatchSemaphore(value: 0)
let signals = [SIGINT, SIGTERM].map { number -> DispatchSourceSignal in
    signal(number, SIG_IGN)
    let source = DispatchSource.makeSignalSource(signal: number, queue: .global())
    source.setEventHandler { [stop] in stop.signal() }
    source.resume()
    return source
}

let url = CommandLine.arguments.dropFirst().first ?? "quic://127.0.0.1:0"
let server = try Server.listen(urls: [url], schema: Schema.load(path: "game.toml"))
print(try server.joinUrl())
let pacer = try Pacer(ticksPerSecond: 60)

var playing = true
while playing && stop.wait(timeout: .now()) == .timedOut {
    while let event = try server.poll() {
        switch event {
        case .joined(let peer):
            let name = String(decoding: try server.peer(peer: peer).joinData.prefix(8), as: UTF8.self)
            _ = try server.spawn(entityType: "Player", fields: ["name": .text(value: name)], owner: peer)
        case .call(let call):
            guard let player = call.entity,
                case .unsigned(let points)? = call.args["points"],
                case .unsigned(let before) = try server.get(entity: player, name: "score")
            else { continue }
            let score = Value.unsigned(value: min(before + points, 1_000_000))
            try server.set(entity: player, name: "score", value: score)
            try server.reply(call: call, result: score)
        case .left:
            playing = try !server.peers().isEmpty
        default:
            break
        }
    }
    try server.tick()
    _ = pacer.waitForTick()
}
try server.closeWith(text: "the server was told to stop")
// This waits until the players have the reason, and all that was sent before it.
server.shutdown()
