// A server and a client meet over gns://, and it prints the link that the client reports.

#include <time.h>

#include "../support.h"

int main(void) {
    match game;
    lw_server_options server;
    lw_client_options client;
    const char *url;
    OK(lw_server_options_init(&server, sizeof server));
    OK(lw_client_options_init(&client, sizeof client));
    server.allow_insecure = client.allow_insecure = 1;
    OK(lw_schema_from_toml("name = 'gns'", &game.schema));
    OK(lw_server_listen("gns://127.0.0.1:0", game.schema, &server, &game.server));
    OK(lw_server_join_url(game.server, 0, &url));
    OK(lw_client_connect(url, game.schema, &client, &game.client));
    lw_event event = {0};
    for (time_t deadline = time(NULL) + 60; event.kind != LW_EVENT_SYNCED;) {
        size_t count;
        CHECK(time(NULL) < deadline);
        OK(lw_poll(game.server, &event, sizeof event, 1, &count));
        OK(lw_server_tick(game.server));
        OK(lw_wait(game.client, 5000, NULL));
        OK(lw_poll(game.client, &event, sizeof event, 1, &count));
    }
    lw_stats stats = {.size = sizeof stats};
    OK(lw_get_stats(game.client, 0, &stats));
    puts(stats.transport);
    return lw_destroy_all();
}
