# Defines Lanewire::static and, but for iOS, Lanewire::shared. Each gives lanewire.h, and lanewire.hpp for C++17.
# On desktops, Lanewire::cli is the `lanewire` program, for generating types.

if(NOT TARGET Lanewire::static)
  get_filename_component(_lanewire_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(Lanewire::static STATIC IMPORTED)
  set_target_properties(Lanewire::static PROPERTIES
    IMPORTED_LOCATION "${_lanewire_prefix}/lib/@STATIC@"
    INTERFACE_INCLUDE_DIRECTORIES "${_lanewire_prefix}/include"
    INTERFACE_LINK_LIBRARIES "@SYSTEM_LIBRARIES@")
  if(NOT "@SHARED@" STREQUAL "")
    add_library(Lanewire::shared SHARED IMPORTED)
    set_target_properties(Lanewire::shared PROPERTIES
      IMPORTED_LOCATION "${_lanewire_prefix}/lib/@SHARED@"
      INTERFACE_INCLUDE_DIRECTORIES "${_lanewire_prefix}/include")
  endif()
  if(NOT "@IMPORT@" STREQUAL "")
    set_target_properties(Lanewire::shared PROPERTIES IMPORTED_IMPLIB "${_lanewire_prefix}/lib/@IMPORT@")
  endif()
  if(NOT "@PROGRAM@" STREQUAL "")
    add_executable(Lanewire::cli IMPORTED)
    set_target_properties(Lanewire::cli PROPERTIES IMPORTED_LOCATION "${_lanewire_prefix}/bin/@PROGRAM@")
  endif()
  unset(_lanewire_prefix)
endif()

# Lets `target` include the types of a schema file: "game.hpp" for game.toml. They are written again when it changes.
function(lanewire_generate target schema)
  get_filename_component(schema "${schema}" ABSOLUTE)
  get_filename_component(stem "${schema}" NAME_WE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/lanewire/${target}")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${folder}/${stem}.hpp" DEPENDS "${schema}" VERBATIM
    COMMAND Lanewire::cli gen "${schema}" --lang cpp --out "${folder}/${stem}.hpp")
  target_sources(${target} PRIVATE "${folder}/${stem}.hpp")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
