// What the manual's C++ takes for granted.

#include "game.hpp"

extern std::string url;
extern lanewire::Server &server;
extern lanewire::Client &client;
extern lanewire::Smoother smoother;
extern const lanewire::Event *event;
extern lanewire::PeerId peer;
extern lanewire::EntityId chest, boss, rider, car, target;
extern game::Player player, me;
extern lanewire::Request<uint8_t> healing;
extern lanewire::Vec3 position;
extern std::chrono::microseconds elapsed;
extern std::vector<lanewire::EntityId> others;
extern std::vector<lanewire::Pose> poses;

void show(int);
void draw(lanewire::Pose);
void shoot_at(lanewire::Pose);
game::Controls sample();
lanewire::Vec3 step(lanewire::Vec3, game::Controls);
