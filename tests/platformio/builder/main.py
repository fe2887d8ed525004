"""Builds a sketch with the core in tests/arduino. Libraries are PlatformIO's own business."""

from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
tests: str = env.GetProjectOption("custom_tests")
flags: list[str] = env.GetProjectOption("custom_flags").split()
link: list[str] = env.GetProjectOption("custom_link").split()

env.Replace(
    AR="arm-none-eabi-gcc-ar",
    CC="arm-none-eabi-gcc",
    CXX="arm-none-eabi-g++",
    RANLIB="arm-none-eabi-gcc-ranlib",
)
env.Append(
    CCFLAGS=[*flags, "-Os", "-ffreestanding", "-ffunction-sections", "-fdata-sections"],
    CXXFLAGS=["-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"],
    CPPPATH=[f"{tests}/arduino/cores/bare", f"{tests}/c/bare"],
    LINKFLAGS=[*flags, *link],
    LIBS=["gcc"],
)
env.BuildSources("$BUILD_DIR/core", f"{tests}/arduino/cores/bare")
env.BuildSources("$BUILD_DIR/bare", f"{tests}/c/bare")
env.Default(env.BuildProgram())
