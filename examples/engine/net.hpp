// The whole port: the engine's channel and its receive loops, on Lanewire's engine bridge.

#pragma once

#include <lanewire.hpp>

#include "engine/client.hpp"
#include "engine/server.hpp"

namespace net {

/// The close code for a message that the engine cannot take.
constexpr uint32_t BAD_MESSAGE = LW_CLOSE_GAME;

inline lanewire::Schema schema() { return lanewire::SchemaBuilder("walkers").bridge().build(); }

inline lanewire::BridgeMessage wrap(engine::Type type, const engine::BitWriter &body, engine::CommandNumbers numbers) {
    const auto number = static_cast<uint16_t>(type);
    auto unreliable = lanewire::BridgeMessage::unreliable(number, body.data(), body.bits());
    switch (type) {
        case engine::Type::Move:
            return unreliable.provenance(LW_PROVENANCE_MOVE).commands(numbers.last, 1, numbers.backups);
        case engine::Type::Snapshot:
        case engine::Type::PlayerState: return unreliable.provenance(LW_PROVENANCE_SNAPSHOT);
        default: return lanewire::BridgeMessage::reliable(number, body.data(), body.bits());
    }
}

inline engine::Type type_of(const lanewire::Event &event) {
    return static_cast<engine::Type>(event.bridge->message_type);
}

inline engine::BitReader body_of(const lanewire::Event &event) { return {event.data, event.bridge->bits}; }

class Server {
public:
    Server(const std::string &url, lanewire::ServerOptions options) : endpoint(url, schema(), seated(options)) {}

    /// Snapshots are sent after the last event, so each shows exactly the commands that its update acknowledges.
    void frame() {
        while (const lanewire::Event *event = endpoint.poll()) {
            try {
                handle(*event);
            } catch (const engine::BadMessage &fault) {
                endpoint.kick(event->peer_id(), BAD_MESSAGE, fault.what());
                forget(event->peer_id());
            }
        }
        if (game.hibernating()) return endpoint.idle();
        game.send_snapshots();
        endpoint.tick();
    }

    lanewire::Server endpoint;
    engine::Server game;

private:
    struct Peer : engine::Channel {
        Peer(Server &owner, lanewire::PeerId peer)
            : server(owner.endpoint), id(peer), slot(owner.game.connect(*this)) {}

        void transmit(engine::Type type, const engine::BitWriter &body, engine::CommandNumbers numbers) override {
            if (!server.bridge_send(id, wrap(type, body, numbers))) {
                server.kick(id, LW_CLOSE_KICKED, "reliable overflow");
            }
        }

        lanewire::Server &server;
        lanewire::PeerId id;
        unsigned slot;
    };

    static lanewire::ServerOptions seated(lanewire::ServerOptions options) {
        options.max_peers = engine::MAX_PLAYERS;
        return options;
    }

    void handle(const lanewire::Event &event) {
        const lanewire::PeerId id = event.peer_id();
        if (event.kind == LW_EVENT_JOINED) peers_.try_emplace(id, *this, id);
        if (event.kind == LW_EVENT_LEFT) forget(id);
        // Events come in batches, so some of a peer's may follow the one that it was dropped for.
        if (event.kind == LW_EVENT_BRIDGE_MESSAGE && peers_.count(id)) {
            const engine::NewCommands fresh{event.bridge->skip_commands, event.bridge->run_commands};
            game.process(peers_.at(id).slot, type_of(event), body_of(event), fresh);
        }
    }

    void forget(lanewire::PeerId id) {
        if (auto peer = peers_.extract(id)) game.disconnect(peer.mapped().slot);
    }

    std::map<lanewire::PeerId, Peer> peers_;
};

/// One connection. To reconnect, make another.
class Client : public engine::Channel {
public:
    Client(lanewire::Client connection, const std::string &name) : endpoint(std::move(connection)), game(*this, name) {}

    void frame(engine::Command command) {
        while (const lanewire::Event *event = endpoint.poll()) {
            try {
                handle(*event);
            } catch (const engine::BadMessage &fault) {
                endpoint.close(BAD_MESSAGE, fault.what());
            }
        }
        game.play(command);
        endpoint.flush();
    }

    lanewire::Client endpoint;
    engine::Client game;
    /// Why the session ended, once it has.
    std::optional<std::string> ended;

private:
    void transmit(engine::Type type, const engine::BitWriter &body, engine::CommandNumbers numbers) override {
        if (endpoint.status() != LW_STATUS_CONNECTED) return;
        if (!endpoint.bridge_send(wrap(type, body, numbers))) endpoint.close(LW_CLOSE_CLOSED, "reliable overflow");
    }

    void handle(const lanewire::Event &event) {
        switch (event.kind) {
            case LW_EVENT_CONNECTED: return game.connected();
            case LW_EVENT_BRIDGE_START: return game.start_update();
            case LW_EVENT_BRIDGE_MESSAGE: return game.process(type_of(event), body_of(event));
            case LW_EVENT_BRIDGE_END: return game.end_update(event.bridge->acknowledged);
            case LW_EVENT_DISCONNECTED: ended = event.text; return;
            default: return;
        }
    }
};

}  // namespace net
