// The clock, inputs, scenes, prediction, rewinding and smoothing, in virtual time.

#include "support.h"

enum { KART };
enum { PLACE, TURN, LAPS };
enum { HONK };

typedef struct {
    match game;
    lw_clock clock;
    lw_scene scene;
    // The client's last batch.
    lw_event events[16];
    size_t count;
} race;

static bool close_to(double one, double other, double within) { return one - other < within && other - one < within; }

static lw_time time_of(const race *run) {
    lw_time now = {.size = sizeof now};
    OK(lw_client_time(run->game.client, &now));
    return now;
}

static bool is_in(const lw_scene *scene, lw_entity entity) {
    bool here;
    OK(lw_scene_contains(scene, entity, &here));
    return here;
}

static lw_pose pose_in(const lw_scene *scene, lw_entity entity) {
    lw_pose pose;
    OK(lw_scene_read_poses(scene, &entity, 1, &pose, sizeof pose));
    return pose;
}

static void put(const race *run, lw_entity kart, float x) {
    OK(lw_write(run->game.server, kart, &(lw_field){PLACE}, 1, &FLOATS(VEC3, x, 0, 0), 1));
}

static uint64_t laps(lw_endpoint side, lw_entity kart) {
    const lw_value *node;
    size_t count;
    OK(lw_read(side, kart, &(lw_field){LAPS}, 1, &node, &count));
    return node->data.u64;
}

// Ends the server's tick and begins the next, with both sides polled. It gives the server's last event, or zeros.
static lw_event step(race *run) {
    lw_event last = {0};
    uint64_t now;
    OK(lw_flush(run->game.client));
    OK(lw_server_tick(run->game.server));
    OK(lw_clock_advance(run->clock, 16667, &now));
    CHECK(now < 20000000);
    for (size_t count = 1; count == 1;) OK(lw_poll(run->game.server, &last, sizeof last, 1, &count));
    OK(lw_poll(run->game.client, run->events, sizeof run->events[0], COUNT(run->events), &run->count));
    CHECK(run->count < COUNT(run->events));
    return last;
}

static lw_entity spawn(race *run) {
    lw_entity kart;
    OK(lw_server_spawn(run->game.server, KART, 0, NULL, 0, NULL, 0, &kart));
    while (!is_in(&run->scene, kart)) step(run);
    return kart;
}

// A client that is 50 ms from its server.
static race start(lw_interpolation interpolation) {
    race run = {0};
    lw_server_options server;
    lw_client_options client;
    OK(lw_schema_load("bindings/c/tests/race.toml", &run.game.schema));
    OK(lw_clock_create(&run.clock));
    OK(lw_server_options_init(&server, sizeof server));
    OK(lw_client_options_init(&client, sizeof client));
    CHECK(server.max_rewind_ms == 400 && client.max_extrapolation_ms == 100 && !client.clock && !client.interpolation);
    server.clock = run.clock;
    server.max_rewind_ms = 250;
    client.clock = 1;
    client.interpolation = 9;
    FAILS(ARGUMENT, "interpolation", lw_client_connect_local(0, 0, &client, NULL, 1, &run.game.client));
    client.interpolation = interpolation;
    connect_both(&run.game, NULL, &server, &client);
    lw_faults path = {.size = sizeof path, .delay_us = 50000};
    OK(lw_client_set_faults(run.game.client, &path, &path));
    OK(lw_client_scene(run.game.client, &run.scene));
    CHECK(!time_of(&run).known);
    FAILS(NOT_CONNECTED, "", lw_scene_contains(&run.scene, 1, &(bool){false}));
    while (time_of(&run).tick < 60) step(&run);
    OK(lw_server_peers(run.game.server, &run.game.peer, 1, &(size_t){0}));
    return run;
}

static void end(const race *run) {
    finish(&run->game);
    OK(lw_destroy(run->clock));
}

// Applies the peer's input, and says whether the rival was where it aimed, and has since moved on.
static bool serve(const race *run, lw_entity kart, lw_entity rival) {
    const match *game = &run->game;
    lw_input input = {.size = sizeof input};
    lw_scene seen;
    uint64_t tick;
    OK(lw_get_tick(game->server, &tick));
    put(run, rival, (float)tick);
    OK(lw_server_input(game->server, game->peer, &input));
    if (input.number == 0 || input.missed) return false;
    // The input's values outlast other reads.
    uint64_t before = laps(game->server, kart);
    CHECK(input.value_count == 3);
    OK(lw_write(game->server, kart, &(lw_field){LAPS}, 1, &WORD(U32, before + input.values[1].data.u64), 1));
    OK(lw_server_rewind(game->server, game->peer, &seen));
    // The first inputs were sampled at a tick before the rival's spawn.
    if (!is_in(&seen, rival)) return false;
    float column[3], aim = input.values[2].data.f32[0];
    OK(lw_scene_read_column(&seen, PLACE, LW_KIND_VEC3, &rival, 1, column, sizeof column));
    CHECK(column[0] == pose_in(&seen, rival).position[0]);
    return close_to(column[0], aim, 0.01) && aim < tick - 5;
}

static uint64_t throttle(lw_client client, uint64_t number) {
    const lw_value *nodes;
    size_t count;
    OK(lw_client_input(client, number, &nodes, &count));
    return nodes[1].data.u64;
}

static void inputs_are_confirmed_replayed_and_rewound(void) {
    race run = start(LW_INTERPOLATION_STATE);
    const lw_client client = run.game.client;
    const lw_entity kart = spawn(&run), rival = spawn(&run);
    lw_confirmed confirmed = {.size = sizeof confirmed};
    uint64_t predicted = 0, sent = 0, hits = 0, replayed = 0, between = 0;
    OK(lw_client_predict(client, kart));
    for (int frame = 0; frame < 120; frame++) {
        lw_time before = time_of(&run);
        hits += serve(&run, kart, rival);
        step(&run);
        lw_time now = time_of(&run);
        CHECK(now.tick > before.tick && now.render_tick >= before.render_tick && now.render_tick < now.tick - 2);
        CHECK(close_to(now.seconds * 60, now.tick, 1e-6));

        FAILS(VERSION, "lw_confirmed", lw_client_reconcile(client, &(lw_confirmed){.size = 1}));
        OK(lw_client_reconcile(client, &confirmed));
        if (confirmed.tick != 0) {
            uint64_t total = laps(client, kart);
            for (uint64_t number = confirmed.replay_start; number < confirmed.replay_end; number++, replayed++) {
                total += throttle(client, number);
            }
            CHECK(total == predicted && confirmed.replay_start == confirmed.input + 1 && !confirmed.teleported);
        }
        OK(lw_client_reconcile(client, &confirmed));
        CHECK(confirmed.tick == 0);

        uint32_t due;
        float fraction, aim = pose_in(&run.scene, rival).position[0];
        between += aim != (float)(int)aim;
        OK(lw_client_inputs_due(client, &due));
        OK(lw_client_input_fraction(client, &fraction));
        CHECK(fraction >= 0 && fraction < 1);
        for (; due > 0; due--) {
            OK(lw_client_send_input(client, (lw_value[]){HOLDER(STRUCT, 2), WORD(U8, frame), FLOATS(F32, aim)}, 3, &sent));
            predicted += throttle(client, sent);
        }
    }
    lw_input_stats stats = {.size = sizeof stats};
    OK(lw_server_input_stats(run.game.server, run.game.peer, &stats));
    CHECK(hits > 90 && replayed > 400 && between > 60 && stats.in_time >= hits && stats.in_time < sent);

    // A call has its view, and no claim reaches past the window.
    lw_event call;
    lw_scene seen;
    uint64_t tick;
    double drawn = time_of(&run).render_tick;
    OK(lw_call(client, HONK, 0, 0, NULL, 0, NULL));
    while ((call = step(&run)).kind != LW_EVENT_CALL) continue;
    OK(lw_server_rewind_to(run.game.server, call.peer, call.view_tick, &seen));
    CHECK(close_to(seen.tick, drawn, 0.01));
    OK(lw_get_tick(run.game.server, &tick));
    OK(lw_server_rewind_to(run.game.server, call.peer, 1, &seen));
    CHECK(seen.tick == tick - 15);
    OK(lw_server_rewind_to(run.game.server, call.peer, 0, &seen));
    CHECK(seen.tick == tick);

    put(&run, kart, 500);
    OK(lw_server_teleport(run.game.server, kart));
    for (float x = 0; x != 500; step(&run)) {
        x = pose_in(&run.scene, kart).position[0];
        CHECK(x == 0 || x == 500);
    }
    OK(lw_client_reconcile(client, &confirmed));
    CHECK(confirmed.teleported);

    FAILS(VALUE, "input", lw_client_send_input(client, &WORD(U8, 1), 1, NULL));
    FAILS(NOT_ALLOWED, "no such number", lw_client_input(client, sent + 1, &call.values, &call.value_count));
    FAILS(STALE_ENTITY, "", lw_client_predict(client, UINT64_MAX));
    FAILS(UNKNOWN_PEER, "", lw_server_rewind(run.game.server, 999, &seen));
    lw_entity above = kart;
    OK(lw_server_rewind_to(run.game.server, seen.peer, 0, &seen));
    OK(lw_scene_parent(&seen, kart, &above));
    CHECK(above == 0);
    FAILS(HANDLE, "not a client", lw_client_scene(run.game.server, &seen));
    OK(lw_client_predict(client, 0));
    end(&run);
}

static void a_despawned_entity_is_read_in_the_batch_that_reports_it(void) {
    race run = start(LW_INTERPOLATION_OFF);
    FAILS(ARGUMENT, "interpolation", lw_client_set_interpolation(run.game.client, 3));
    OK(lw_client_set_interpolation(run.game.client, LW_INTERPOLATION_STATE_AND_EVENTS));
    const lw_entity karts[] = {spawn(&run), spawn(&run)}, truck = karts[0], load = karts[1];
    put(&run, truck, 10);
    put(&run, load, 1);
    OK(lw_write(run.game.server, truck, &(lw_field){TURN}, 1, &FLOATS(QUAT, 0, 0, 1, 0), 1));
    OK(lw_server_set_parent(run.game.server, load, truck));
    for (lw_entity parent = 0; parent != truck; step(&run)) OK(lw_scene_parent(&run.scene, load, &parent));

    struct {
        int other;
        lw_pose pose;
    } drawn[2];
    size_t count;
    OK(lw_scene_entities(&run.scene, KART, NULL, 0, &count));
    OK(lw_scene_read_poses(&run.scene, karts, count, &drawn[0].pose, sizeof drawn[0]));
    CHECK(count == 2 && drawn[0].pose.position[0] == 10 && close_to(drawn[1].pose.position[0], 9, 0.01));
    FAILS(ARGUMENT, "stride", lw_scene_read_poses(&run.scene, karts, 2, &drawn[0].pose, 4));
    FAILS(ARGUMENT, "`scene` is null", lw_scene_read_poses(NULL, karts, 2, &drawn[0].pose, sizeof drawn[0]));
    FAILS(VALUE, "column's kind", lw_scene_read_column(&run.scene, LAPS, LW_KIND_F32, karts, 2, drawn, 4));

    OK(lw_server_despawn(run.game.server, truck));
    for (bool newest = true; newest; OK(lw_contains(run.game.client, load, &newest))) step(&run);
    CHECK(is_in(&run.scene, load) && run.count == 0);
    while (run.count == 0) step(&run);
    CHECK(run.events[0].kind == LW_EVENT_DESPAWNED && run.events[0].entity == load && !is_in(&run.scene, load));
    const lw_value *nodes;
    OK(lw_scene_read(&run.scene, load, NULL, 0, &nodes, &count));
    CHECK(count == 3 && nodes[PLACE].data.f32[0] == 1 && close_to(pose_in(&run.scene, load).position[0], 9, 0.01));
    CHECK(laps(run.game.client, load) == 0);
    step(&run);
    FAILS(STALE_ENTITY, "at index 0", lw_scene_read_poses(&run.scene, &load, 1, &drawn[0].pose, sizeof drawn[0]));
    end(&run);
}

static void an_input_is_built_and_described(void) {
    lw_builder builder;
    lw_schema without, with;
    lw_member_def def = {.size = sizeof def, .name = "", .value_type = LW_KIND_VEC2, .min = -1, .max = 1, .step = 0.5};
    OK(lw_builder_create("built", &builder));
    OK(lw_builder_build(builder, &without));
    FAILS(ARGUMENT, "one member, and 0 wait", lw_builder_input(builder));
    OK(lw_builder_member(builder, &def));
    OK(lw_builder_input(builder));
    OK(lw_builder_build(builder, &with));
    OK(lw_schema_input(without, &def));
    CHECK(def.value_type == LW_KIND_NONE);
    OK(lw_schema_input(with, &def));
    CHECK(def.value_type == LW_KIND_VEC2 && def.step == 0.5 && strcmp(def.name, "input") == 0);
    OK(lw_destroy(builder));
    OK(lw_destroy(without));
    OK(lw_destroy(with));
}

static void a_smoother_halves_an_error_and_snaps_a_long_one(void) {
    lw_smoother smoother = {.size = sizeof smoother, .half_life_us = 100000, .snap_distance = 5};
    const lw_pose origin = {{0}, {0, 0, 0, 1}}, turned = {{4, 0, 0}, {0, 0, 0.7071068f, 0.7071068f}};
    lw_pose drawn;
    OK(lw_smoother_correct(&smoother, &turned, &origin));
    OK(lw_smoother_smooth(&smoother, &origin, 100000, &drawn));
    CHECK(close_to(drawn.position[0], 2, 0.05) && close_to(drawn.rotation[2], 0.3827, 0.01));
    OK(lw_smoother_smooth(&smoother, &origin, 100000, &drawn));
    CHECK(close_to(drawn.position[0], 1, 0.05) && close_to(drawn.rotation[2], 0.1951, 0.01));
    OK(lw_smoother_correct(&smoother, &(lw_pose){{9, 0, 0}, {0, 0, 0, 1}}, &origin));
    OK(lw_smoother_smooth(&smoother, &origin, 0, &drawn));
    CHECK(drawn.position[0] == 0 && drawn.rotation[3] == 1);
    FAILS(ARGUMENT, "`lw_smoother` is null", lw_smoother_smooth(NULL, &origin, 0, &drawn));
}

void test_prediction(void) {
    inputs_are_confirmed_replayed_and_rewound();
    a_despawned_entity_is_read_in_the_batch_that_reports_it();
    an_input_is_built_and_described();
    a_smoother_halves_an_error_and_snaps_a_long_one();
}
