cmake_minimum_required(VERSION 3.21)
project(misfit_example C)

set(MODEL_DIR "${CMAKE_BINARY_DIR}" CACHE PATH "Where `misfit export` wrote wrist_model.c")

add_executable(example main.c)
if(EXISTS "${MODEL_DIR}/libmisfit.a")
    # `misfit export --target` wrote the library too, so no Rust is needed.
    add_subdirectory("${MODEL_DIR}" misfit)
else()
    add_subdirectory(../../capi misfit)
    target_sources(example PRIVATE "${MODEL_DIR}/wrist_model.c")
    target_include_directories(example PRIVATE "${MODEL_DIR}")
endif()
target_link_libraries(example PRIVATE misfit)
set_target_properties(example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(example PRIVATE -Os -Wall -Wextra -Wpedantic -Wconversion -Werror)

if(CMAKE_CROSSCOMPILING)
    # rdimon gives the program the PC's files and terminal, through QEMU or a debugger.
    target_sources(example PRIVATE startup.c)
    target_link_options(example PRIVATE "-T${CMAKE_CURRENT_SOURCE_DIR}/memory.ld" -nostartfiles
        --specs=nano.specs --specs=rdimon.specs -Wl,--gc-sections,--fatal-warnings)
endif()
