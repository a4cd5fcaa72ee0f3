// Parents, groups, lent authority and maps.

#include <time.h>

#include "support.h"

enum { CAR, RIDER };
enum { SPEED };
enum { HONK };

static match join_garage(void) {
    match game = {0};
    OK(lw_schema_from_toml("name = 'garage'\n"
                       "entity.Car.speed = { type = 'u8', default = 7, writer = 'owner' }\n"
                       "entity.Rider = {}\n"
                       "replicate.Rider.parent_despawns = 'detach'\n"
                       "rpc.honk = { to = 'server', on = 'Car', returns = 'bool' }\n",
                       &game.schema));
    lw_server_options options;
    OK(lw_server_options_init(&options, sizeof options));
    CHECK(options.max_group_size == 64 && options.write_bytes_per_second == 256 << 10);
    options.write_bytes_per_second = 0;
    FAILS(CONFIG, "write_bytes_per_second", lw_server_listen(NULL, game.schema, &options, &game.server));
    options.write_bytes_per_second = 100000;
    options.max_group_size = 2;
    connect_both(&game, NULL, &options, NULL);
    game.peer = await(&game, game.client, LW_EVENT_CONNECTED).peer;
    await(&game, game.client, LW_EVENT_SYNCED);
    return game;
}

static lw_entity arrive(const match *game, lw_item type, lw_peer owner) {
    lw_entity entity;
    OK(lw_server_spawn(game->server, type, owner, NULL, 0, NULL, 0, &entity));
    CHECK(await(game, game->client, LW_EVENT_SPAWNED).entity == entity);
    return entity;
}

static lw_entity_info describe(lw_endpoint side, lw_entity entity) {
    lw_entity_info info = {.size = sizeof info};
    OK(lw_entity_describe(side, entity, &info));
    return info;
}

static lw_client_info standing(lw_client client) {
    lw_client_info info = {.size = sizeof info};
    OK(lw_client_describe(client, &info));
    return info;
}

static lw_result set_speed(lw_endpoint side, lw_entity car, int speed) {
    return lw_write(side, car, NULL, 0, &WORD(U8, speed), 1);
}

static bool has_speed(lw_endpoint side, lw_entity car, int speed) {
    return holds(side, car, SPEED, &WORD(U64, speed), 1);
}

static void a_child_follows_its_parent_and_is_detached_as_declared(const match *game) {
    lw_entity car = arrive(game, CAR, 0), rider = arrive(game, RIDER, 0), listed[2];
    size_t count;
    OK(lw_server_set_parent(game->server, rider, car));
    FAILS(NOT_ALLOWED, "ancestor", lw_server_set_parent(game->server, car, rider));
    lw_event moved = await(game, game->client, LW_EVENT_PARENT_CHANGED);
    CHECK(moved.entity == rider && moved.parent == car);
    const lw_endpoint sides[] = {game->server, game->client};
    for (size_t side = 0; side < COUNT(sides); side++) {
        CHECK(describe(sides[side], rider).parent == car && describe(sides[side], car).parent == 0);
        CHECK(lw_children(sides[side], car, listed, 2, &count) == LW_OK && count == 1 && listed[0] == rider);
    }
    OK(lw_server_despawn(game->server, car));
    moved = await(game, game->client, LW_EVENT_PARENT_CHANGED);
    CHECK(moved.entity == rider && moved.parent == 0);
    CHECK(await(game, game->client, LW_EVENT_DESPAWNED).entity == car);
    FAILS(STALE_ENTITY, "", lw_children(game->server, car, NULL, 0, &count));
}

static void a_group_has_a_limit_and_may_be_number_zero(const match *game) {
    lw_entity car = arrive(game, CAR, 0), rider = arrive(game, RIDER, 0), third = arrive(game, RIDER, 0), listed[2];
    size_t count;
    CHECK(describe(game->client, car).group == LW_NO_GROUP);
    OK(lw_server_set_group(game->server, car, 0));
    OK(lw_server_set_group(game->server, rider, 0));
    FAILS(OVER_LIMIT, "max_group_size", lw_server_set_group(game->server, third, 0));
    FAILS(ARGUMENT, "`group`", lw_server_set_group(game->server, third, LW_NO_GROUP + 1));
    for (int member = 0; member < 2; member++) CHECK(await(game, game->client, LW_EVENT_GROUP_CHANGED).group == 0);
    CHECK(lw_group_members(game->client, 0, NULL, 0, &count) == LW_OK && count == 2);
    OK(lw_server_set_group(game->server, car, LW_NO_GROUP));
    lw_event left = await(game, game->client, LW_EVENT_GROUP_CHANGED);
    CHECK(left.entity == car && left.group == LW_NO_GROUP && describe(game->client, rider).group == 0);
    CHECK(lw_group_members(game->server, 0, listed, 2, &count) == LW_OK && count == 1 && listed[0] == rider);
}

static void a_lent_entitys_writes_are_clamped_or_rejected(const match *game) {
    lw_entity car = arrive(game, CAR, 0);
    bool has;
    CHECK(lw_client_has_authority(game->client, car, &has) == LW_OK && !has);
    FAILS(NO_AUTHORITY, "authority", set_speed(game->client, car, 1));
    FAILS(UNKNOWN_PEER, "", lw_server_set_authority(game->server, car, 999));
    OK(lw_server_set_authority(game->server, car, game->peer));
    lw_event lent = await(game, game->client, LW_EVENT_AUTHORITY_CHANGED);
    CHECK(lent.entity == car && lent.peer == game->peer);
    CHECK(describe(game->client, car).authority == game->peer && describe(game->client, car).owner == 0);
    CHECK(lw_client_has_authority(game->client, car, &has) == LW_OK && has);

    uint64_t now;
    const lw_value *before;
    size_t count;
    OK(set_speed(game->client, car, 200));
    lw_event written = await(game, game->server, LW_EVENT_WRITTEN);
    CHECK(lw_get_tick(game->server, &now) == LW_OK && written.tick >= lent.tick && written.tick < now);
    OK(lw_server_read_previous(game->server, car, written.fields, written.field_count, &before, &count));
    CHECK(count == 1 && before->data.u64 == 7 && has_speed(game->server, car, 200));
    FAILS(HANDLE, "not a server", lw_server_read_previous(game->client, car, NULL, 0, &before, &count));
    OK(set_speed(game->server, car, 50));
    CHECK(await(game, game->client, LW_EVENT_CHANGED).entity == car && has_speed(game->client, car, 50));

    OK(set_speed(game->client, car, 60));
    await(game, game->server, LW_EVENT_WRITTEN);
    OK(lw_server_reject_writes(game->server, car));
    CHECK(await(game, game->client, LW_EVENT_CHANGED).entity == car && has_speed(game->client, car, 50));
    OK(lw_server_set_authority(game->server, car, 0));
    CHECK(await(game, game->client, LW_EVENT_AUTHORITY_CHANGED).peer == 0);
}

static void a_peer_moves_to_another_map_and_back(const match *game) {
    lw_entity car = arrive(game, CAR, game->peer);
    lw_map cellar, map;
    const char *name;
    bool loading;
    uint64_t call;
    OK(lw_server_create_map(game->server, "cellar", &cellar));
    CHECK(lw_server_map_name(game->server, cellar, &name) == LW_OK && !strcmp(name, "cellar"));
    OK(lw_call(game->client, HONK, car, 0, NULL, 0, &call));
    await(game, game->server, LW_EVENT_CALL);
    OK(lw_server_set_map(game->server, car, cellar));
    OK(lw_server_move_peer(game->server, game->peer, cellar));
    CHECK(lw_server_map(game->server, car, &map) == LW_OK && map == cellar);
    CHECK(lw_server_peer_map(game->server, game->peer, &map) == LW_OK && map == cellar);
    CHECK(lw_server_main_map(game->server, &map) == LW_OK && map == LW_FIRST_MAP);
    lw_event ended = await(game, game->client, LW_EVENT_REPLY);
    CHECK(ended.call == call && ended.result == LW_ERROR_MAP_CHANGED);
    CHECK(await(game, game->client, LW_EVENT_MAP_CHANGED).map == cellar);
    CHECK(standing(game->client).map == cellar && standing(game->client).loading && !standing(game->client).synced);
    CHECK(lw_server_is_loading(game->server, game->peer, &loading) == LW_OK && loading);

    OK(lw_client_loaded(game->client, cellar));
    lw_event loaded = await(game, game->server, LW_EVENT_LOADED);
    CHECK(loaded.peer == game->peer && loaded.map == cellar && !standing(game->client).loading);
    CHECK(await(game, game->client, LW_EVENT_SPAWNED).entity == car);
    await(game, game->client, LW_EVENT_SYNCED);

    FAILS(NOT_ALLOWED, "still has a peer", lw_server_remove_map(game->server, cellar));
    OK(lw_server_move_peer(game->server, game->peer, LW_FIRST_MAP));
    OK(lw_server_remove_map(game->server, cellar));
    FAILS(UNKNOWN_MAP, "removed", lw_server_map_name(game->server, cellar, &name));
    OK(lw_client_loaded(game->client, await(game, game->client, LW_EVENT_MAP_CHANGED).map));
    await(game, game->client, LW_EVENT_SYNCED);
}

// One packet despawns everything, so its events take several batches. The second change overtakes the first.
static void the_old_map_is_readable_through_every_batch_of_a_change(const match *game) {
    lw_entity kept = arrive(game, CAR, game->peer);
    size_t before, count, despawned = 0, changes = 0;
    for (int index = 0; index < 10; index++) arrive(game, CAR, game->peer);
    OK(lw_entities(game->client, LW_NO_ITEM, 0, NULL, 0, &before));
    lw_event events[4];
    do OK(lw_poll(game->client, events, sizeof events[0], COUNT(events), &count));
    while (count == COUNT(events));

    lw_map maps[2];
    const char *names[] = {"dunes", "harbour"}, *name;
    FAILS(STALE_ENTITY, "", lw_server_change_map(game->server, "nowhere", &(lw_entity){0}, 1, NULL));
    FAILS(ARGUMENT, "`name` is null", lw_server_change_map(game->server, NULL, NULL, 0, NULL));
    for (int index = 0; index < 2; index++) {
        OK(lw_server_change_map(game->server, names[index], &kept, 1, &maps[index]));
        OK(lw_server_tick(game->server));
    }
    for (time_t deadline = time(NULL) + 30; changes < 2;) {
        CHECK(time(NULL) < deadline);
        OK(lw_server_tick(game->server));
        OK(lw_poll(game->client, events, sizeof events[0], COUNT(events), &count));
        OK(lw_client_map_name(game->client, &name));
        for (const lw_event *event = events; event < events + count; event++) {
            if (event->kind == LW_EVENT_MAP_CHANGED) {
                CHECK(despawned == before && event->map == maps[changes] && !strcmp(event->text, names[changes]));
                changes++;
            } else {
                bool has;
                CHECK(event->kind == LW_EVENT_DESPAWNED);
                CHECK(describe(game->client, event->entity).entity_type == event->item);
                CHECK(lw_client_has_authority(game->client, event->entity, &has) == LW_OK && !has);
                despawned++;
            }
        }
    }
    CHECK(lw_client_loaded(game->client, maps[0]) == LW_OK && standing(game->client).loading);
    CHECK(!strcmp(name, "harbour"));
    OK(lw_client_loaded(game->client, maps[1]));
    await(game, game->client, LW_EVENT_SYNCED);
    lw_entity here;
    CHECK(lw_entities(game->client, LW_NO_ITEM, 0, &here, 1, &count) == LW_OK && count == 1 && here == kept);
}

void test_worlds(void) {
    match game = join_garage();
    a_child_follows_its_parent_and_is_detached_as_declared(&game);
    a_group_has_a_limit_and_may_be_number_zero(&game);
    a_lent_entitys_writes_are_clamped_or_rejected(&game);
    a_peer_moves_to_another_map_and_back(&game);
    the_old_map_is_readable_through_every_batch_of_a_change(&game);
    finish(&game);
}
