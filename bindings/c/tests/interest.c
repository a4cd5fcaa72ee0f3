// Teams, rooms, viewpoints, budgets and usage, in a schema that is built at run time.

#include <math.h>

#include "support.h"

#define VIEW sizeof(lw_viewpoint)

enum { AT, PLAN };

static match join_scouts(void) {
    lw_builder builder;
    lw_member_def at = {.size = sizeof at, .name = "at", .value_type = LW_KIND_VEC3, .flags = LW_FIELD_SPATIAL};
    lw_member_def plan = {.size = sizeof at, .name = "plan", .value_type = LW_KIND_U8, .to = LW_AUDIENCE_TEAM};
    lw_entity_def scout = {.size = sizeof scout, .name = "Scout", .interest = LW_INTEREST_DISTANCE, .priority = 0.5f,
                           .update_rate = 1000};
    OK(lw_builder_create("scouts", &builder));
    OK(lw_builder_member(builder, &at));
    OK(lw_builder_member(builder, &plan));
    OK(lw_builder_entity_type(builder, &scout));
    OK(lw_builder_rpc(builder, &(lw_rpc_def){.size = sizeof(lw_rpc_def), .name = "ping"}));
    match game = {0};
    OK(lw_builder_build(builder, &game.schema));
    OK(lw_builder_entity_type(builder, &(lw_entity_def){.size = sizeof scout, .name = "Odd", .priority = -1}));
    FAILS(SCHEMA, "priority", lw_builder_build(builder, &game.server));
    OK(lw_destroy(builder));

    lw_entity_def described = {.size = sizeof described};
    OK(lw_schema_entity_type(game.schema, 0, &described));
    CHECK(described.interest == LW_INTEREST_DISTANCE && described.priority == 0.5f && described.update_rate == 1000);
    CHECK(lw_schema_member(game.schema, described.members, PLAN, &plan) == LW_OK && plan.to == LW_AUDIENCE_TEAM);

    lw_server_options options;
    OK(lw_server_options_init(&options, sizeof options));
    CHECK(options.snapshot_bytes == LW_SNAPSHOT_ONE_PACKET && options.joining_snapshot_bytes == 32768);
    options.grid_cell_size = 0;
    FAILS(CONFIG, "grid_cell_size", lw_server_listen(NULL, game.schema, &options, &game.server));
    options.grid_cell_size = 4;
    options.view_margin = -1;
    FAILS(CONFIG, "view_margin", lw_server_listen(NULL, game.schema, &options, &game.server));
    options.view_margin = 0.5f;
    OK(lw_server_listen(NULL, game.schema, &options, &game.server));
    OK(lw_client_connect_local(game.server, game.schema, NULL, NULL, 1, &game.client));
    game.peer = await(&game, game.client, LW_EVENT_CONNECTED).peer;
    await(&game, game.client, LW_EVENT_SYNCED);
    return game;
}

static void comes(const match *game, lw_entity scout) {
    CHECK(await(game, game->client, LW_EVENT_SPAWNED).entity == scout);
}

static void goes(const match *game, lw_entity scout) {
    CHECK(await(game, game->client, LW_EVENT_DESPAWNED).entity == scout);
}

static void viewpoints_show_what_is_near(const match *game, lw_entity scout) {
    lw_viewpoint views[] = {{.x = -500, .radius = 1}, {.x = 100, .y = 200, .z = 295, .radius = 10}};
    OK(lw_server_set_viewpoints(game->server, game->peer, views, 2, VIEW));
    comes(game, scout);
    OK(lw_server_set_viewpoints(game->server, game->peer, NULL, 0, VIEW));
    goes(game, scout);
    OK(lw_server_set_viewpoints(game->server, game->peer, &(lw_viewpoint){.following = scout, .radius = 1}, 1, VIEW));
    comes(game, scout);
}

static void rooms_hide_from_those_outside(const match *game, lw_entity scout) {
    lw_group room;
    CHECK(lw_server_room(game->server, scout, &room) == LW_OK && room == LW_NO_GROUP);
    OK(lw_server_set_room(game->server, scout, 0));
    CHECK(lw_server_room(game->server, scout, &room) == LW_OK && room == 0);
    goes(game, scout);
    OK(lw_server_join_room(game->server, game->peer, 0));
    comes(game, scout);
    OK(lw_server_leave_room(game->server, game->peer, 0));
    goes(game, scout);
    OK(lw_server_set_room(game->server, scout, LW_NO_GROUP));
    comes(game, scout);
}

static void a_team_has_its_own_fields_and_entities(const match *game, lw_entity scout) {
    lw_group team;
    CHECK(holds(game->client, scout, PLAN, &WORD(U64, 0), 1));
    OK(lw_server_set_team(game->server, scout, UINT32_MAX));
    OK(lw_server_set_peer_team(game->server, game->peer, UINT32_MAX));
    CHECK(lw_server_team(game->server, scout, &team) == LW_OK && team == UINT32_MAX);
    await(game, game->client, LW_EVENT_CHANGED);
    CHECK(holds(game->client, scout, PLAN, &WORD(U64, 9), 1));
    OK(lw_server_set_interest(game->server, scout, LW_INTEREST_TEAM));
    OK(lw_server_set_peer_team(game->server, game->peer, LW_NO_GROUP));
    CHECK(lw_server_peer_team(game->server, game->peer, &team) == LW_OK && team == LW_NO_GROUP);
    goes(game, scout);
}

static void usage_is_counted_on_both_sides(const match *game) {
    OK(lw_call(game->client, 0, 0, 0, NULL, 0, NULL));
    await(game, game->server, LW_EVENT_CALL);
    lw_endpoint sides[] = {game->server, game->client};
    for (size_t side = 0; side < COUNT(sides); side++) {
        lw_usage type = {.size = sizeof type}, field = type, rpc = type;
        OK(lw_get_type_usage(sides[side], 0, &type));
        OK(lw_get_field_usage(sides[side], AT, &field));
        OK(lw_get_rpc_usage(sides[side], 0, &rpc));
        CHECK(field.count >= 4 && field.bytes > field.count && type.bytes > field.bytes && rpc.count == 1);
        FAILS(NOT_IN_SCHEMA, "entity type", lw_get_type_usage(sides[side], 1, &type));
        FAILS(NOT_IN_SCHEMA, "", lw_get_field_usage(sides[side], 2, &field));
        FAILS(ARGUMENT, "null", lw_get_rpc_usage(sides[side], 0, NULL));
    }
    lw_stats stats = {.size = sizeof stats};
    CHECK(lw_get_stats(game->server, game->peer, &stats) == LW_OK && stats.snapshot_rate >= 10);
}

static void a_short_budget_goes_by_priority(const match *game) {
    lw_entity scouts[100];
    OK(lw_server_set_snapshot_bytes(game->server, game->peer, 64));
    for (size_t index = 0; index < COUNT(scouts); index++) {
        OK(lw_server_spawn(game->server, 0, game->peer, NULL, 0, &FLOATS(VEC3, 1, 2, 3), 1, &scouts[index]));
    }
    OK(lw_server_set_priority(game->server, scouts[50], 1000));
    await(game, game->client, LW_EVENT_SPAWNED);
    size_t count;
    bool here;
    CHECK(lw_contains(game->client, scouts[50], &here) == LW_OK && here);
    CHECK(lw_entities(game->client, 0, 0, NULL, 0, &count) == LW_OK && count < 20);
}

static void bad_input_is_refused(const match *game, lw_entity scout) {
    lw_viewpoint many[65] = {{.radius = NAN}};
    FAILS(CONFIG, "radius", lw_server_set_viewpoints(game->server, game->peer, many, 1, VIEW));
    for (size_t index = 0; index < COUNT(many); index++) many[index].radius = 1;
    FAILS(OVER_LIMIT, "viewpoints", lw_server_set_viewpoints(game->server, game->peer, many, COUNT(many), VIEW));
    many[0].following = UINT64_MAX;
    FAILS(STALE_ENTITY, "", lw_server_set_viewpoints(game->server, game->peer, many, 1, VIEW));
    FAILS(VERSION, "sizeof", lw_server_set_viewpoints(game->server, game->peer, many, 1, 8));
    FAILS(ARGUMENT, "`viewpoints` is null", lw_server_set_viewpoints(game->server, game->peer, NULL, 1, VIEW));
    FAILS(ARGUMENT, "LW_NO_GROUP", lw_server_set_team(game->server, scout, UINT64_MAX));
    FAILS(ARGUMENT, "`room` is null", lw_server_room(game->server, scout, NULL));
    FAILS(CONFIG, "priority", lw_server_set_priority(game->server, scout, 0));
    FAILS(UNKNOWN_PEER, "", lw_server_join_room(game->server, 999, 1));
    FAILS(HANDLE, "not a server", lw_server_set_snapshot_bytes(game->client, game->peer, LW_SNAPSHOT_UNLIMITED));
}

void test_interest(void) {
    match game = join_scouts();
    lw_entity scout;
    OK(lw_server_spawn(game.server, 0, 0, NULL, 0, (lw_value[]){FLOATS(VEC3, 100, 200, 300), WORD(U8, 9)}, 2, &scout));
    viewpoints_show_what_is_near(&game, scout);
    rooms_hide_from_those_outside(&game, scout);
    a_team_has_its_own_fields_and_entities(&game, scout);
    usage_is_counted_on_both_sides(&game);
    bad_input_is_refused(&game, scout);
    a_short_budget_goes_by_priority(&game);
    finish(&game);
}
