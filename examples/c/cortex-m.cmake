# A toolchain file for arm-none-eabi-gcc. Choose the CPU with -DCPU=m4 or -DCPU=m0.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CPU)

# The two compilers must agree on the CPU, and on how floats are passed.
if(CPU STREQUAL m4)
    set(CMAKE_C_FLAGS_INIT "-mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard")
    set(MISFIT_RUST_TARGET thumbv7em-none-eabihf CACHE STRING "")
elseif(CPU STREQUAL m0)
    set(CMAKE_C_FLAGS_INIT "-mthumb -mcpu=cortex-m0")
    set(MISFIT_RUST_TARGET thumbv6m-none-eabi CACHE STRING "")
else()
    message(FATAL_ERROR "Give -DCPU=m4 or -DCPU=m0")
endif()
