# Builds libsurmise.a for the C toolchain in use, as the target surmise::surmise.
cmake_minimum_required(VERSION 3.19)
project(surmise VERSION 0.1.0 LANGUAGES C)

include(tools/cmake/surmise-target.cmake)
include(tools/cmake/surmise-model.cmake)

set(SURMISE_CARGO_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds Surmise")
set(SURMISE_EXECUTABLE "" CACHE FILEPATH "The surmise command; if empty, it is built from this source")
find_program(SURMISE_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" NO_CMAKE_FIND_ROOT_PATH)
if(NOT SURMISE_CARGO AND NOT SURMISE_EXECUTABLE)
    message(FATAL_ERROR "cargo was not found. Install Rust, or for standalone models, set SURMISE_EXECUTABLE.")
endif()
get_filename_component(cargo_folder "${SURMISE_CARGO}" DIRECTORY)

surmise_rust_target(rust_target)
message(STATUS "Surmise: Rust target ${rust_target}")

# Cargo builds for this computer too, so it must not inherit a cross compiler or a job server.
set(environment "${CMAKE_COMMAND}" -E env --unset=CC --unset=CFLAGS --unset=MAKEFLAGS --unset=RUSTFLAGS
    "PATH=$ENV{PATH}:${cargo_folder}" "CARGO_TARGET_DIR=${SURMISE_CARGO_DIR}")
if(CMAKE_LINKER MATCHES "^(.*-)ld(\\.bfd)?$" AND NOT rust_target STREQUAL "host")
    list(APPEND environment "BINUTILS_PREFIX=${CMAKE_MATCH_1}")
endif()

add_executable(surmise::command IMPORTED GLOBAL)
if(SURMISE_EXECUTABLE)
    set_target_properties(surmise::command PROPERTIES IMPORTED_LOCATION "${SURMISE_EXECUTABLE}")
else()
    add_custom_target(surmise_command
        COMMAND ${environment} "${SURMISE_CARGO}" build -q --release -p surmise-cli
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        BYPRODUCTS "${SURMISE_CARGO_DIR}/release/surmise"
        VERBATIM)
    set_target_properties(surmise::command PROPERTIES IMPORTED_LOCATION "${SURMISE_CARGO_DIR}/release/surmise")
    add_dependencies(surmise::command surmise_command)
endif()

if(rust_target STREQUAL "none")
    surmise_refuse_library("${SURMISE_NO_RUST_TARGET}")
    return()
elseif(NOT SURMISE_CARGO)
    surmise_refuse_library("Building libsurmise.a needs Rust, and cargo was not found.")
    return()
endif()

# Cargo knows what is out of date, so these always ask it. An unchanged file keeps its time.
set(folder "${CMAKE_CURRENT_BINARY_DIR}/${rust_target}")
add_custom_target(surmise_library
    COMMAND ${environment} "${CMAKE_CURRENT_SOURCE_DIR}/tools/build-lib.sh" "${rust_target}" "${folder}"
    BYPRODUCTS "${folder}/lib/libsurmise.a"
    VERBATIM)
add_library(surmise::surmise STATIC IMPORTED GLOBAL)
set_target_properties(surmise::surmise PROPERTIES
    IMPORTED_LOCATION "${folder}/lib/libsurmise.a"
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")
add_dependencies(surmise::surmise surmise_library)

if(rust_target STREQUAL "host")
    add_custom_target(surmise_host_library
        COMMAND ${environment} "${CMAKE_CURRENT_SOURCE_DIR}/tools/build-host-lib.sh" "${folder}"
        BYPRODUCTS "${folder}/lib/libsurmise_host.a"
        VERBATIM)
    add_library(surmise::host STATIC IMPORTED GLOBAL)
    set_target_properties(surmise::host PROPERTIES
        IMPORTED_LOCATION "${folder}/lib/libsurmise_host.a"
        INTERFACE_LINK_LIBRARIES "surmise::surmise;pthread;dl;m")
    add_dependencies(surmise::host surmise_host_library)
endif()
