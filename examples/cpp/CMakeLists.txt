# cmake -B build -DCMAKE_PREFIX_PATH=<the unpacked archive> && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(duel CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(Lanewire 0.1 REQUIRED)

add_executable(server server.cpp)
target_link_libraries(server PRIVATE Lanewire::static)
lanewire_generate(server game.toml)

add_executable(client client.cpp)
target_link_libraries(client PRIVATE Lanewire::shared)
lanewire_generate(client game.toml)
