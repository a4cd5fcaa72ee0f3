// Joins, and scores until it sees that it has 30 points. Run it as `TallyClient JOIN_URL`.

import Foundation
import Lanewire

guard let url = CommandLine.arguments.dropFirst().first else { fatalError("usage: TallyClient JOIN_URL") }
// With no schema of its own, the client takes the server's.
let client = try Client.connect(url: url, options: ClientOptions(joinData: Data("Ada".utf8)))
let ten = ["points": Value.unsigned(value: 10)]

var me: UInt64?
var playing = true
while playing {
    _ = try client.wait(timeout: 0.1)
    while let event = try client.poll() {
        switch event {
        case .spawned(let entity, _, _):
            guard try client.owns(entity: entity) else { continue }
            me = entity
            _ = try client.call(rpc: "add", args: ten, entity: me)
        case .reply(let outcome):
            guard case .unsigned(let score)? = outcome.result else { fatalError(outcome.failure?.text ?? "") }
            if score < 30 { _ = try client.call(rpc: "add", args: ten, entity: me) }
        case .changed(let entity, _, _) where entity == me:
            let player = try client.read(entity: entity)
            if case .text(let name)? = player["name"], player["score"] == .unsigned(value: 30) {
                print("\(name) has 30 points")
                playing = false
            }
        case .disconnected(let reason):
            fatalError(reason.description)
        default:
            break
        }
    }
}
client.shutdown()
