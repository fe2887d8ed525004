# Gives the target `misfit`, which cargo builds. See docs/c.md.
cmake_minimum_required(VERSION 3.21)

set(MISFIT_RUST_TARGET "" CACHE STRING "Rust's name for the CPU and float ABI; empty for this PC")
set(MISFIT_FEATURES "default" CACHE STRING "The Cargo features, with commas between")
set(MISFIT_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
find_program(MISFIT_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)

if(MISFIT_RUST_TARGET)
    set(target_flag --target "${MISFIT_RUST_TARGET}")
elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "Set MISFIT_RUST_TARGET, such as thumbv7em-none-eabihf for a Cortex-M4F")
endif()

set(cargo_flags --quiet --locked --target-dir "${MISFIT_TARGET_DIR}")
cmake_path(SET built NORMALIZE "${MISFIT_TARGET_DIR}/${MISFIT_RUST_TARGET}/device/libmisfit.a")
set(library "${CMAKE_CURRENT_BINARY_DIR}/libmisfit.a")
if(NOT MISFIT_RUST_TARGET AND (APPLE OR WIN32))
    # Only ELF objects can be localized.
    set(localize "${CMAKE_COMMAND}" -E copy_if_different)
else()
    # This program runs on the PC, so the microcontroller's flags must not reach it.
    set(localize "${CMAKE_COMMAND}" -E env --unset=RUSTFLAGS
        "${MISFIT_CARGO}" run ${cargo_flags} --package misfit-localize --)
endif()

# Cargo knows best whether anything has changed, so this always runs.
add_custom_target(misfit_cargo
    COMMAND "${MISFIT_CARGO}" build ${cargo_flags} --package misfit-capi --profile device
            ${target_flag} --no-default-features "--features=${MISFIT_FEATURES}"
    COMMAND ${localize} "${built}" "${library}"
    COMMENT "Building libmisfit.a with cargo"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    BYPRODUCTS "${library}"
    VERBATIM)

add_library(misfit STATIC IMPORTED GLOBAL)
set_target_properties(misfit PROPERTIES
    IMPORTED_LOCATION "${library}"
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")
add_dependencies(misfit misfit_cargo)
