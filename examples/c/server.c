// Prints its join URL, gives each client a player that it can heal, and exits when one leaves, or on SIGTERM or Ctrl-C.
//     cc server.c $(pkg-config --cflags --libs lanewire) -o server

#include <lanewire.h>
#include <signal.h>
#include <stdio.h>

#define TRY(call) if ((call) != LW_OK) return fprintf(stderr, "%s\n", lw_last_error()), 1

static volatile sig_atomic_t stopped_by;

static void stop(int number) { stopped_by = number; }

int main(void) {
    lw_handle schema, server, pacer;
    lw_item player;
    lw_field health;
    const char *url;
    signal(SIGINT, stop);
    signal(SIGTERM, stop);
    TRY(lw_check_abi(LW_ABI_VERSION));
    TRY(lw_schema_load("game.toml", &schema));
    TRY(lw_find_entity_type(schema, "Player", &player));
    TRY(lw_find_field(schema, "Player", "health", &health));
    TRY(lw_server_listen("quic://127.0.0.1:0", schema, NULL, &server));
    TRY(lw_server_join_url(server, 0, &url));
    TRY(lw_pacer_create(60, &pacer));
    puts(url);
    fflush(stdout);
    while (!stopped_by) {
        lw_event events[64];
        size_t count;
        TRY(lw_poll(server, events, sizeof events[0], 64, &count));
        for (const lw_event *event = events; event < events + count; event++) {
            if (event->kind == LW_EVENT_LEFT) return lw_destroy_all();
            if (event->kind == LW_EVENT_JOINED) {
                TRY(lw_server_spawn(server, player, event->peer, NULL, 0, NULL, 0, NULL));
            }
            if (event->kind == LW_EVENT_CALL) {
                uint8_t before;
                TRY(lw_read_column(server, health, LW_KIND_U8, &event->entity, 1, &before, 1));
                uint64_t sum = before + event->values[0].data.u64;
                lw_value after = {.kind = LW_KIND_U8, .data.u64 = sum < 255 ? sum : 255};
                TRY(lw_write(server, event->entity, &health, 1, &after, 1));
                TRY(lw_reply(server, event->item, event->peer, event->call, &after, 1));
            }
        }
        if (count == 64) continue;
        TRY(lw_server_tick(server));
        TRY(lw_pacer_wait(pacer, NULL));
    }
    TRY(lw_close(server, LW_CLOSE_CLOSED, "the server was told to stop"));
    // This waits until the players have the reason, and all that was sent before it.
    return lw_destroy_all();
}
