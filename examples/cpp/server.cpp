// Prints its join URL, gives each client a player that it can heal, and exits when one leaves, or on SIGTERM or Ctrl-C.

#include <csignal>
#include <iostream>

#include "game.hpp"

static volatile std::sig_atomic_t stopped_by;

int main() try {
    for (int number : {SIGINT, SIGTERM}) std::signal(number, [](int caught) { stopped_by = caught; });
    lanewire::Server server("quic://127.0.0.1:0", duel::schema());
    std::cout << server.join_url() << std::endl;
    for (lanewire::Pacer pacer(60); !stopped_by; pacer.wait()) {
        while (const lanewire::Event *event = server.poll()) {
            if (event->kind == LW_EVENT_LEFT) return 0;
            if (event->kind == LW_EVENT_JOINED) duel::Player::spawn(server, {}, event->peer_id());
            if (auto heal = event->as_call<duel::HealArgs>()) {
                duel::Player player(server, heal->entity);
                player.set_health(static_cast<uint8_t>(std::min(player.health() + heal->args.amount, 255)));
                server.reply(*heal, player.health());
            }
        }
        server.tick();
    }
    // The destructor waits until the players have this, and all that was sent before it.
    server.close(LW_CLOSE_CLOSED, "the server was told to stop");
} catch (const lanewire::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
