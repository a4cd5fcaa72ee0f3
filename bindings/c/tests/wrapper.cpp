// Tests lanewire.hpp, and the types generated from world.toml, race.toml and the awkward schemas.

#include <cmath>
#include <functional>

#include "awkward.hpp"
#include "keywords.hpp"
#include "race.hpp"
#include "world.hpp"

using namespace lanewire;
using namespace std::chrono_literals;
using world::Hero;
using world::HeroField;

#define CHECK(...) require((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define THROWS(error, ...) require(result_of([&] { __VA_ARGS__; }) == LW_ERROR_##error, #__VA_ARGS__, __LINE__)

static void require(bool holds, const char *condition, int line) {
    if (!holds) throw std::logic_error("line " + std::to_string(line) + ": " + condition);
}

static lw_result result_of(const std::function<void()> &action) try {
    action();
    return LW_OK;
} catch (const Error &error) {
    return error.result();
}

struct Match {
    Server server;
    Client client{server.join_url(), world::schema()};

    explicit Match(Server started = Server("quic://127.0.0.1:0", world::schema())) : server(std::move(started)) { await(client, LW_EVENT_SYNCED); }

    // Runs both sides until `side` has an event of this kind, and drops all others.
    const Event &await(Endpoint &side, uint32_t kind) {
        Endpoint &other = &side == &server ? static_cast<Endpoint &>(client) : server;
        for (auto deadline = std::chrono::steady_clock::now() + 30s;; side.wait(2ms)) {
            CHECK(std::chrono::steady_clock::now() < deadline);
            while (const Event *event = side.poll()) {
                if (event->kind == kind) return *event;
            }
            while (other.poll()) continue;
            client.flush();
            server.tick();
        }
    }
};

static void typed_entities_replicate(Match &game) {
    world::HeroState state;
    state.bag = {{"rope", 1}, {"lamp", 2}, {"map", 3}};
    state.scores = {{"red", -1}};
    state.bonus = 4;
    state.order = world::OrderGo{5};
    Hero hero = Hero::spawn(game.server, state, game.client.peer_id()), seen(game.client, hero);
    CHECK(game.await(game.client, LW_EVENT_SPAWNED).spawned<Hero>() && seen.owner() == game.server.peers().at(0));
    CHECK(seen.health() == 100 && seen.bag().at(2).label == "map" && seen.scores() == state.scores);
    CHECK(seen.bonus() == 4 && std::get<world::OrderGo>(seen.get_state().order).value == 5);

    hero.push_item(HeroField::bag, {"key", 9});
    hero.remove_item(HeroField::bag, 0);
    hero.set_item(HeroField::scores, "blue", 7);
    const Event &change = game.await(game.client, LW_EVENT_CHANGED);
    CHECK(change.changed(HeroField::bag) && !change.changed(HeroField::health));
    CHECK(seen.item_count(HeroField::bag) == 3 && seen.get_item(HeroField::bag, 2)->count == 9);
    CHECK(seen.get_item(HeroField::scores, "blue") == 7 && !seen.get_item(HeroField::scores, "green"));

    seen.set_emote("hi");
    CHECK(game.await(game.server, LW_EVENT_WRITTEN).changed(HeroField::emote) && hero.emote() == "hi");
    EntityId id = hero;
    Vec3 place{1, 2, 3}, back;
    game.server.write_column(HeroField::position, &id, 1, &place);
    game.server.read_column(HeroField::position, &id, 1, &back);
    CHECK(back.z == 3 && hero.position().y == 2);
    hero.set_state({});
    CHECK(hero.bag().empty() && !hero.bonus() && std::holds_alternative<world::OrderWait>(hero.order()));

    THROWS(NOT_ALLOWED, seen.set_health(1));
    THROWS(VALUE, hero.set_emote("longer than sixteen bytes"));
    THROWS(VALUE, hero.get(Field<std::string>{HeroField::health.number}));
    THROWS(WRONG_TYPE, world::Plain(game.server, hero).get_state());
    game.server.set_owner(hero, {});
    game.server.set_interest(hero, LW_INTEREST_MANUAL);
    CHECK(game.await(game.client, LW_EVENT_DESPAWNED).despawned<Hero>() && Hero::all(game.client).empty());
    game.server.set_visibility(hero, game.client.peer_id(), LW_VISIBILITY_SHOWN);
    CHECK(game.server.is_visible(hero, game.client.peer_id()));
    game.server.despawn(hero);
    THROWS(STALE_ENTITY, hero.health());
}

static void interest_follows_viewpoints_rooms_and_teams(Match &game) {
    Server &server = game.server;
    PeerId peer = game.client.peer_id();
    Hero hero = Hero::spawn(server);
    auto next = [&](uint32_t kind) { return game.await(game.client, kind).entity_id(); };
    hero.set_position({10, 20, 30});
    server.set_interest(hero, LW_INTEREST_DISTANCE);
    server.set_priority(hero, 2);
    server.set_snapshot_bytes(peer, LW_SNAPSHOT_UNLIMITED);
    server.set_viewpoints(peer, {Viewpoint::at({}, 1), Viewpoint::at({10, 20, 29}, 2)});
    CHECK(next(LW_EVENT_SPAWNED) == hero.id() && !server.room(hero));
    server.set_room(hero, 0);
    CHECK(next(LW_EVENT_DESPAWNED) == hero.id() && server.room(hero) == 0u);
    server.set_viewpoints(peer, {Viewpoint::following(hero, 1)});
    server.join_room(peer, 0);
    CHECK(next(LW_EVENT_SPAWNED) == hero.id());
    server.leave_room(peer, 0);
    CHECK(next(LW_EVENT_DESPAWNED) == hero.id());
    server.set_room(hero, std::nullopt);
    server.set_interest(hero, LW_INTEREST_TEAM);
    server.set_team(hero, 3);
    CHECK(!server.is_visible(hero, peer) && !server.team(peer));
    server.set_team(peer, 3);
    CHECK(next(LW_EVENT_SPAWNED) == hero.id() && server.team(peer) == 3u && server.team(hero) == 3u);

    uint64_t position_bytes = game.client.field_usage(HeroField::position).bytes;
    CHECK(position_bytes > 0 && server.type_usage(Hero::type).bytes > position_bytes);
    CHECK(server.rpc_usage(server.schema().rpc("add")).count == 0);
    THROWS(STALE_ENTITY, Viewpoint::following({}, 1));
    THROWS(CONFIG, server.set_priority(hero, -1));
    THROWS(UNKNOWN_PEER, server.team(PeerId{999}));
}

static void relations_and_authority_arrive_and_maps_change(Match &game) {
    Server &server = game.server;
    Client &client = game.client;
    PeerId peer = client.peer_id();
    Hero car = Hero::spawn(server), rider = Hero::spawn(server), driven(client, car);
    while (!client.contains(car) || !client.contains(rider)) game.await(client, LW_EVENT_SPAWNED);
    server.set_parent(rider, car);
    server.set_group(rider, 0);
    CHECK(game.await(client, LW_EVENT_PARENT_CHANGED).parent_id() == car.id() && client.parent(rider) == car.id());
    CHECK(client.group(rider) == 0u && !client.group(car) && client.children(car) == std::vector{rider.id()});
    CHECK(server.group_members(0) == std::vector{rider.id()});

    THROWS(NO_AUTHORITY, driven.set_emote("hi"));
    server.set_authority(car, peer);
    CHECK(game.await(client, LW_EVENT_AUTHORITY_CHANGED).peer_id() == client.authority(car));
    CHECK(client.has_authority(car));
    driven.set_emote("rude");
    game.await(server, LW_EVENT_WRITTEN);
    CHECK(car.emote() == "rude" && server.previous(car, HeroField::emote).empty());
    server.reject_writes(car);
    CHECK(game.await(client, LW_EVENT_CHANGED).changed(HeroField::emote) && driven.emote().empty());

    MapId cellar = server.create_map("cellar");
    server.set_map(car, cellar);
    server.move_peer(peer, cellar);
    CHECK(server.map(rider) == cellar && server.map(peer) == cellar && server.map_name(cellar) == "cellar");
    CHECK(game.await(client, LW_EVENT_MAP_CHANGED).map_id() == cellar && server.is_loading(peer));
    MapId dunes = server.change_map("dunes", {car});
    THROWS(UNKNOWN_MAP, server.remove_map(cellar));
    CHECK(game.await(client, LW_EVENT_MAP_CHANGED).text == std::string("dunes") && client.map_name() == "dunes");
    CHECK(client.is_loading() && client.loaded(client.map()) && server.main_map() == dunes);
    game.await(client, LW_EVENT_SYNCED);
    CHECK(client.entities().size() == 2 && client.parent(rider) == car.id());
}

static void typed_calls_and_messages_go_both_ways(Match &game) {
    Request<int64_t> sum = world::Rpc(game.client).add(2, 3);
    auto add = game.await(game.server, LW_EVENT_CALL).as_call<world::AddArgs>().value();
    game.server.reply(add, add.args.a + add.args.b);
    CHECK(game.await(game.client, LW_EVENT_REPLY).result_of(sum) == 5);
    Request<std::string> asked = world::Rpc(game.server).ask(add.peer);
    game.client.reply_error(game.await(game.client, LW_EVENT_CALL).asker(), "busy");
    THROWS(FAILED, game.await(game.server, LW_EVENT_REPLY).result_of(asked));

    // There are more than fit in one batch.
    for (int index = 0; index < 600; index++) CHECK(game.client.send(world::Lane::chat, std::to_string(index)));
    for (int index = 0; index < 600; index++) {
        CHECK(game.await(game.server, LW_EVENT_MESSAGE).payload() == std::to_string(index));
    }
    CHECK(game.server.traffic(world::Lane::chat, add.peer).messages_received == 600 && game.client.stats().rtt_us);
    game.server.send_to_many({add.peer}, world::Lane::chat, "one");
    CHECK(game.await(game.client, LW_EVENT_MESSAGE).payload() == "one");
    game.server.kick(add.peer, LW_CLOSE_KICKED, "enough");
    CHECK(game.await(game.client, LW_EVENT_DISCONNECTED).text == std::string("enough"));
    CHECK(!game.client.loaded(game.client.map()));
}

static void a_built_schema_plays_and_handles_have_one_owner() {
    SchemaBuilder builder("built");
    lw_type numbers = builder.list(LW_KIND_I16);
    builder.member_with_default("path", numbers, std::vector<int16_t>{1, -2}).entity_type("Dot");
    Schema schema = builder.returns(LW_KIND_BOOL).rpc("ready").lane("chat").build();
    CHECK(schema.describe().rpcs == 1 && schema.describe_lane(schema.lane("chat")).name == std::string("chat"));
    Clock clock;
    ServerOptions options;
    options.clock = clock.handle();
    lw_handle handle;
    {
        Server first(nullptr, schema, options), server(std::move(first));
        Client client(server, schema);
        Entity dot(server, server.spawn(schema.entity_type("Dot")));
        for (int step = 0; step < 100 && !client.is_synced(); step++, clock.advance(16ms)) {
            while (server.poll() || client.poll()) continue;
            server.tick();
        }
        auto path = schema.field<std::vector<int16_t>>("Dot", "path");
        CHECK(Entity(client, dot).get(path) == std::vector<int16_t>{1, -2});
        THROWS(VALUE, dot.get(Field<std::vector<uint16_t>>{path.number}));
        THROWS(HANDLE, first.poll());
        handle = server.handle();
    }
    CHECK(lw_flush(handle) == LW_ERROR_HANDLE);
    THROWS(SCHEMA, Schema::from_toml("not toml"));
}

// A state that starts as C++ makes it has the values that the library gives to an entity spawned with none.
template <class Type> static auto check_defaults(Server &server) {
    auto implied = Type(server, server.spawn(Type::type)).get_state(), given = Type::spawn(server).get_state();
    Nodes one(implied), other(given);
    CHECK(one.size() == other.size());
    for (const lw_value *a = one.data(), *b = other.data(); a < one.data() + one.size(); a++, b++) {
        bool points = a->kind == LW_KIND_STRING || a->kind == LW_KIND_BYTES;
        CHECK(a->kind == b->kind && a->count == b->count);
        CHECK(points ? std::equal(a->data.bytes, a->data.bytes + a->count, b->data.bytes) : a->data.u64 == b->data.u64);
    }
    return given;
}

static void awkward_names_and_defaults_survive() {
    namespace awkward = game_schema_9_a_b_c;
    Server server(nullptr, awkward::schema());
    CHECK(check_defaults<awkward::Map>(server).constructor == "\"*/\n\\${x}`\xE2\x80\xA8</script>");
    CHECK(check_defaults<awkward::Map_>(server).lowest == INT64_MIN);
    check_defaults<awkward::class_>(server);
    lw_entity_def scout = awkward::schema().describe_entity_type(awkward::Scout::type);
    CHECK(scout.interest == LW_INTEREST_DISTANCE && scout.priority == 0.1f && scout.update_rate == 7.5);
    Server other(nullptr, namespace_::schema());
    auto state = check_defaults<namespace_::Entity_>(other);
    CHECK(state.id_ == 3 && state.errno_ == namespace_::std_::EOF_ && state.far_ == 5);
}

static void the_bridge_carries_bits_and_commands() {
    Schema schema = SchemaBuilder("engine").bridge().build();
    Server server(nullptr, schema);
    Client client(server, schema);
    auto next_message = [&](Endpoint &side, Endpoint &other) -> const Event & {
        for (int round = 0; round < 100; round++, server.idle(), client.flush()) {
            while (const Event *event = side.poll()) {
                if (event->kind == LW_EVENT_BRIDGE_MESSAGE) return *event;
            }
            while (const Event *event = other.poll()) {
                if (event->kind != LW_EVENT_CONNECTED) continue;
                auto message = BridgeMessage::unreliable(2, "go", 13).provenance(LW_PROVENANCE_MOVE);
                CHECK(client.bridge_send(message.commands(5, 1, 2)));
            }
        }
        throw std::logic_error("no message came");
    };
    const Event &move = next_message(server, client);
    CHECK(move.payload() == "go" && move.bridge->bits == 13 && move.bridge->run_commands == 3);
    CHECK(server.bridge_send(move.peer_id(), BridgeMessage::unreliable(3, "!", 8)));
    CHECK(next_message(client, server).bridge->acknowledged == 5);
    server.bridge_broadcast(BridgeMessage::reliable(4, nullptr, 0));
    CHECK(next_message(client, server).bridge->message_type == 4);
    client.set_bridge_window(16);
    CHECK(client.bridge_stats().window == 16 && server.bridge_stats(client.peer_id()).last_command == 5);
    THROWS(CONFIG, client.set_bridge_window(1));
}

static void a_predicted_kart_is_confirmed_and_its_shots_are_rewound() {
    using namespace race;
    Clock clock;
    ServerOptions options;
    options.clock = clock.handle();
    Server server(nullptr, schema(), options);
    auto path = sized<lw_faults>();
    path.delay_us = 50000;
    Client client(server, schema(), ClientOptions(), path);
    CHECK(!client.time() && !client.reconcile());
    client.set_interpolation(LW_INTERPOLATION_STATE_AND_EVENTS);
    const Scene scene = client.scene();
    const Kart kart = Kart::spawn(server), rival = Kart::spawn(server);
    const EntityId rival_id = rival;
    uint32_t predicted = 0, hits = 0, replayed = 0, landed = 0, honks = 0;
    for (int frame = 0; frame < 200; frame++, client.flush()) {
        clock.advance(16667us);
        while (const Event *event = server.poll()) {
            if (auto call = event->as_call<HonkArgs>()) {
                honks += std::abs(server.rewind_to(call->peer, call->view_tick).pose(rival).position.x - call->args.at) < 0.01f;
            }
        }
        if (frame == 150) server.despawn(rival);
        if (frame < 150) rival.set_position({static_cast<float>(server.current_tick()), 0, 0});
        for (PeerId peer : server.peers()) {
            const auto input = get_input(server, peer);
            if (!input || input->missed) continue;
            kart.set_laps(kart.laps() + input->value.throttle);
            if (frame < 150) hits += std::abs(rival.get_state(server.rewind(peer)).position.x - input->value.aim) < 0.01f;
        }
        server.tick();
        while (const Event *event = client.poll()) {
            if (event->despawned<Kart>()) landed += scene.get(event->entity_id(), KartField::position).x > 149;
        }
        if (!client.time() || !scene.contains(rival)) continue;
        client.predict(kart);
        if (const auto confirmed = client.reconcile()) {
            uint32_t laps = Kart(client, kart).laps();
            for (uint64_t number = confirmed->replay_start; number < confirmed->replay_end; number++, replayed++) {
                laps += get_input(client, number).throttle;
            }
            CHECK(laps == predicted);
        }
        Vec3 place;
        scene.read_column(KartField::position, &rival_id, 1, &place);
        CHECK(place.x == scene.pose(rival).position.x && scene.entities(Kart::type).size() == 2);
        CHECK(scene.parent(rival) == EntityId{} && client.input_fraction() < 1);
        for (uint32_t due = client.inputs_due(); due > 0; due--) {
            predicted += get_input(client, send_input(client, {static_cast<uint8_t>(frame), place.x})).throttle;
        }
        if (frame == 100) Rpc(client).honk(place.x);
    }
    CHECK(hits > 80 && replayed > 300 && landed == 1 && honks == 1 && server.input_stats(client.peer_id()).in_time > 80);
    THROWS(STALE_ENTITY, scene.pose(rival));
    THROWS(STALE_ENTITY, server.teleport(rival));
    THROWS(VALUE, client.send_input(1.5f));
}

static void a_built_input_is_described_and_a_smoother_halves_an_error() {
    CHECK(SchemaBuilder("built").input(LW_KIND_VEC2).build().describe_input().value_type == LW_KIND_VEC2);
    Smoother smoother(100ms);
    smoother.correct({{4, 0, 0}}, {});
    CHECK(std::abs(smoother.smooth({}, 100ms).position.x - 2) < 0.05f);
    smoother.reset();
    CHECK(smoother.smooth({}, 0ms).position.x == 0);
}

static lw_mesh_event await(MeshPeer &peer, uint32_t kind) {
    for (;;) {
        CHECK(peer.wait(30s));
        if (auto event = peer.poll(); event && event->kind == kind) return *event;
    }
}

static void mesh_peers_join_group_and_part() {
    const char *application = "5d1c7a0e-3b52-4c8f-9e41-6a2b90d7f3c5";
    MeshOptions options;
    options.name = "Ada", options.vet_joins = 1;
    MeshPeer host = MeshPeer::host("127.0.0.1:0", application, options);
    options.listen = "127.0.0.1:0";
    MeshPeer guest = MeshPeer::connect(host.address(), application, options);
    lw_mesh_request question = await(host, LW_MESH_EVENT_JOIN_REQUEST).request;
    CHECK(host.accept(question) && !host.refuse(question));
    lw_mesh_player id = await(guest, LW_MESH_EVENT_CONNECTED).player;
    guest.set_info("Bo");
    await(host, LW_MESH_EVENT_PLAYER_UPDATED);
    CHECK(guest.local_player() == id && host.players()[1].name == std::string("Bo") && host.session()[0].player_count == 2);
    host.create_group("red");
    lw_mesh_group red = await(host, LW_MESH_EVENT_GROUP_CREATED).group;
    host.add_member(red, id);
    await(host, LW_MESH_EVENT_MEMBER_ADDED);
    CHECK(host.groups()[0].members[0] == id);
    CHECK(host.send(MeshTarget::group(red), "hi", LW_MESH_SEND_GUARANTEED).has_value());
    CHECK(await(guest, LW_MESH_EVENT_DATA).data_size == 2);
    THROWS(NOT_HOST, guest.end_session());
    host.kick(id, "bye");
    CHECK(await(guest, LW_MESH_EVENT_TERMINATED).data_size == 3 && guest.session().size() == 0);
    THROWS(ARGUMENT, MeshPeer::find(host.address(), "no GUID", 1));
}

static void a_match_on_a_listener_resumes_and_another_wants_tickets() {
    Listener listener("quic://127.0.0.1:0");
    Match game{Server(listener, "/one", world::schema())};
    CHECK(game.server.join_url().find(listener.address() + "/one?") != std::string::npos);
    Hero hero(game.client, Hero::spawn(game.server, {}, game.client.peer_id()).id());
    game.await(game.client, LW_EVENT_SPAWNED);
    CHECK(hero.has_authority() && hero.authority() != no_peer);
    game.client.reconnect();
    CHECK(!game.await(game.server, LW_EVENT_BACK).restarted && !game.server.is_away(game.client.peer_id()));
    CHECK(!game.client.resume_token().empty() && game.server.empty_for() == 0s);
    Tickets tickets("two");
    ServerOptions options;
    options.tickets = &tickets;
    THROWS(LINK, Server(listener, "/two", world::schema(), options));
}

int main() {
    Match game;
    typed_entities_replicate(game);
    interest_follows_viewpoints_rooms_and_teams(game);
    relations_and_authority_arrive_and_maps_change(game);
    typed_calls_and_messages_go_both_ways(game);
    a_built_schema_plays_and_handles_have_one_owner();
    awkward_names_and_defaults_survive();
    the_bridge_carries_bits_and_commands();
    a_predicted_kart_is_confirmed_and_its_shots_are_rewound();
    a_built_input_is_described_and_a_smoother_halves_an_error();
    mesh_peers_join_group_and_part();
    a_match_on_a_listener_resumes_and_another_wants_tickets();
}
