// The match's C++ client, with generated types.

#include <cmath>
#include <iostream>

#include "match.hpp"

using namespace lanewire;
using namespace match;

// Prints the values of one player's line.
struct Line {
    EntityId player;
    PeerId self;

    template <class... Values> void all(const Values &...values) { (put(values), ...); }
    template <class Bits, class T> void bits(T value) {
        Bits word;
        std::memcpy(&word, &value, sizeof word);
        put(word);
    }
    template <class T> void put(T value) {
        if constexpr (std::is_enum_v<T>) put(static_cast<int>(value));
        else std::cout << ' ' << +value;
    }
    void put(float value) { bits<uint32_t>(value); }
    void put(double value) { bits<uint64_t>(value); }
    void put(Vec2 value) { all(value.x, value.y); }
    void put(Vec3 value) { all(value.x, value.y, value.z); }
    void put(Quat value) { all(value.x, value.y, value.z, value.w); }
    void put(const std::string &text) { std::cout << ' ' << text; }
    void put(EntityId id) { put(id == player); }
    void put(PeerId id) { put(id == self); }
    void put(const Item &item) { all(item.label, item.count); }
    void put(const std::optional<int32_t> &value) { value ? all(1, *value) : put(0); }
    void put(const Order &order) {
        put(order.index());
        if (const auto *go = std::get_if<OrderGo>(&order)) put(go->value);
    }
    template <class T> void put(const std::vector<T> &list) {
        put(list.size());
        for (const T &element : list) put(element);
    }
    void put(const std::map<uint8_t, int32_t> &map) {
        put(map.size());
        for (const auto &[key, value] : map) all(key, value);
    }
};

static void require(bool holds, const char *failure) {
    if (!holds) throw std::runtime_error(failure);
}

static void walk(Client &client, uint16_t seed) {
    client.set_interpolation(LW_INTERPOLATION_STATE_AND_EVENTS);
    const Scene scene = client.scene();
    lw_time last{};
    bool was_confirmed = false, was_between = false;
    for (;; client.wait(std::chrono::milliseconds(4))) {
        while (const Event *event = client.poll()) require(event->kind != LW_EVENT_DISCONNECTED, event->text);
        const auto now = client.time();
        const auto walkers = Walker::all(client);
        const auto drones = scene.entities(Drone::type);
        if (!now || walkers.empty() || drones.empty()) continue;
        if (walkers[0].hits() >= 10) break;
        require(now->tick >= last.tick && now->render_tick >= last.render_tick, "the clock ran backwards");
        last = *now;
        client.predict(walkers[0]);
        if (const auto confirmed = client.reconcile()) {
            require(walkers[0].distance() == confirmed->input * seed, "the walker is not where the confirmed input put it");
            for (uint64_t number = confirmed->replay_start; number < confirmed->replay_end; number++) {
                require(get_input(client, number).stride == seed, "an input to replay has another stride");
            }
            was_confirmed |= confirmed->input > 0;
        }
        const float aim = scene.pose(drones[0]).position.x;
        was_between |= 4 * aim != std::floor(4 * aim);
        for (uint32_t due = client.inputs_due(); due > 0; due--) send_input(client, {seed, aim});
    }
    std::cout << "walked " << was_confirmed << ' ' << was_between << std::endl;
}

int main(int argc, char **argv) try {
    if (argc != 4) throw std::runtime_error("usage: client URL SEED PLAYERS");
    const auto seed = static_cast<uint32_t>(std::stoul(argv[2]));
    Client client(argv[1], schema());
    Request<uint64_t> entering;
    std::optional<uint64_t> result;
    while (!result || client.map_name() != "finale" || !client.is_synced()) {
        client.wait(std::chrono::milliseconds(50));
        while (const Event *event = client.poll()) {
            if (event->kind == LW_EVENT_DISCONNECTED) throw std::runtime_error(event->text);
            if (event->kind == LW_EVENT_CONNECTED) entering = Rpc(client).enter(seed);
            if (event->kind == LW_EVENT_MAP_CHANGED) client.loaded(event->map_id());
            if (event->spawned<Hat>() && client.has_authority(event->entity_id())) {
                Hat(client, event->entity_id()).set_tilt(static_cast<uint16_t>(2 * seed));
            }
            if (auto cube = event->result_of(entering)) result = cube;
            if (auto call = event->as_call<ChallengeArgs>()) {
                Player(client, call->entity).set_mark(seed + 1);
                client.reply(*call, {call->args.item.label + "\xC3\xBC", call->args.item.count + seed});
            }
        }
    }
    walk(client, static_cast<uint16_t>(seed));
    std::cout << "result " << *result << std::endl;
    std::cout << "map " << client.map_name() << ' ' << Litter::all(client).size() << std::endl;
    for (Hat hat : Hat::all(client)) {
        std::cout << "hat";
        Line{}.all(hat.seed(), hat.tilt(), Player(client, client.parent(hat)).seed(), client.group(hat).value(),
                   client.authority(hat) != PeerId{});
        std::cout << std::endl;
    }
    for (Player player : Player::all(client)) {
        const PlayerState state = player.get_state();
        Line line{player, client.peer_id()};
        std::cout << "player";
        std::apply([&](const auto &...values) { line.all(values...); }, PlayerState::lanewire_members(state));
        std::cout << std::endl;
    }
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
