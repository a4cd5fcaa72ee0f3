// What the manual's C takes for granted.

#include <lanewire.h>

extern lw_server server;
extern lw_mesh mesh;
extern lw_mesh_list list;
extern lw_mesh_event events[64];
extern const lw_event *event;
extern const uint8_t *bytes;
extern size_t size, count;
extern int hibernating, reader, command, player;

void handle(const lw_mesh_event *);
void show(const char *);
void poll_events(lw_server);
void read_command(int *, int *);
void run_command(int, const int *);
