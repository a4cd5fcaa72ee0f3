// Runs the C tests, from the checkout's root, and implements support.h.

#include <time.h>

#include "support.h"

void connect_both(match *game, const char *url, const lw_server_options *server, const lw_client_options *client) {
    OK(lw_server_listen(url, game->schema, server, &game->server));
    if (url) {
        OK(lw_server_join_url(game->server, 0, &url));
        OK(lw_client_connect(url, game->schema, client, &game->client));
    } else {
        OK(lw_client_connect_local(game->server, game->schema, client, NULL, 1, &game->client));
    }
}

match begin(const char *url, const lw_server_options *server, const lw_client_options *client) {
    match game = {0};
    OK(lw_schema_load(WORLD, &game.schema));
    connect_both(&game, url, server, client);
    return game;
}

match join(const char *url) {
    match game = begin(url, NULL, NULL);
    game.peer = await(&game, game.client, LW_EVENT_CONNECTED).peer;
    CHECK(await(&game, game.server, LW_EVENT_JOINED).peer == game.peer);
    await(&game, game.client, LW_EVENT_SYNCED);
    return game;
}

static bool take(lw_endpoint side, lw_event *event) {
    size_t count;
    OK(lw_poll(side, event, sizeof *event, 1, &count));
    return count == 1;
}

lw_event await(const match *game, lw_endpoint side, uint32_t kind) {
    lw_event event;
    for (time_t deadline = time(NULL) + 30; time(NULL) < deadline;) {
        while (take(side, &event)) {
            if (event.kind == kind) return event;
        }
        while (take(side == game->server ? game->client : game->server, &event)) continue;
        OK(lw_flush(game->client));
        OK(lw_server_tick(game->server));
        OK(lw_wait(side, 2000, NULL));
    }
    fprintf(stderr, "no event of kind %u came\n", (unsigned)kind);
    exit(1);
}

void finish(const match *game) {
    OK(lw_destroy(game->client));
    OK(lw_destroy(game->server));
    OK(lw_destroy(game->schema));
}

bool same_nodes(const lw_value *one, const lw_value *other, size_t count) {
    for (; count > 0; count--, one++, other++) {
        if (one->kind != other->kind || one->count != other->count) return false;
        if (one->kind == LW_KIND_STRING || one->kind == LW_KIND_BYTES) {
            if (memcmp(one->data.bytes, other->data.bytes, one->count) != 0) return false;
        } else if (one->kind >= LW_KIND_VEC2 && one->kind <= LW_KIND_QUAT) {
            if (memcmp(one->data.f32, other->data.f32, sizeof one->data.f32) != 0) return false;
        } else if (one->data.u64 != other->data.u64) {
            return false;
        }
    }
    return true;
}

bool holds(lw_endpoint side, lw_entity entity, lw_field field, const lw_value *expected, size_t count) {
    const lw_value *found;
    size_t found_count;
    OK(lw_read(side, entity, &field, 1, &found, &found_count));
    return found_count == count && same_nodes(found, expected, count);
}

#define RUN(test) (fprintf(stderr, "%s\n", #test), test)

int main(int count, char **arguments) {
    CHECK(count == 1);
    OK(lw_check_abi(LW_ABI_VERSION));
    RUN(test_schemas());
    RUN(test_entities(NULL));
    RUN(test_entities(LOOPBACK));
    RUN(test_interest());
    RUN(test_worlds());
    RUN(test_prediction());
    RUN(test_batches());
    RUN(test_sessions(NULL));
    RUN(test_sessions(LOOPBACK));
    RUN(test_services());
    RUN(test_public(arguments[0]));
    RUN(test_bridge());
    RUN(test_mesh());
    RUN(test_bad_input());
    return 0;
}
