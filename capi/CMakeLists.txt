# Gives the target `misfit`, which cargo builds. See docs/c.md.
cmake_minimum_required(VERSION 3.21)

set(MISFIT_RUST_TARGET "" CACHE STRING "Rust's name for the CPU and float ABI; empty for this PC")
set(MISFIT_FEATURES "stats,spectrum,mel" CACHE STRING "The Cargo features, with commas between")
set(MISFIT_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
find_program(MISFIT_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)

if(MISFIT_RUST_TARGET)
    set(target_flag --target "${MISFIT_RUST_TARGET}")
elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "Set MISFIT_RUST_TARGET, such as thumbv7em-none-eabihf for a Cortex-M4F")
endif()

# Cargo knows best whether anything has changed, so this always runs.
cmake_path(SET library NORMALIZE "${MISFIT_TARGET_DIR}/${MISFIT_RUST_TARGET}/device/libmisfit.a")
add_custom_target(misfit_cargo
    COMMAND "${MISFIT_CARGO}" build --locked --package misfit-capi --profile device ${target_flag}
            --no-default-features "--features=${MISFIT_FEATURES}" --target-dir "${MISFIT_TARGET_DIR}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    BYPRODUCTS "${library}"
    VERBATIM)

add_library(misfit STATIC IMPORTED GLOBAL)
set_target_properties(misfit PROPERTIES
    IMPORTED_LOCATION "${library}"
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")
add_dependencies(misfit misfit_cargo)
if(CMAKE_CROSSCOMPILING AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    # Rust marks its stack as not executable and newlib does not, of which the linker would warn.
    target_link_options(misfit INTERFACE -Wl,-z,noexecstack)
endif()
