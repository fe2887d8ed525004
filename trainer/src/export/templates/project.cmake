# Written by `misfit export`; do not edit.
#
# Gives the target `misfit`: the library and the models in this folder.
cmake_minimum_required(VERSION 3.13)

# An interface, so that the models are compiled with the flags of the target that links it.
add_library(misfit INTERFACE)
target_sources(misfit INTERFACE@sources@)
target_include_directories(misfit INTERFACE "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(misfit INTERFACE "${CMAKE_CURRENT_LIST_DIR}/libmisfit.a")
