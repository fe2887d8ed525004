/* The test defines CODE and RAM, where each of QEMU's machines has at least 256 KB and 64 KB. */
ENTRY(start)

SECTIONS
{
    .text CODE : { KEEP(*(.first)) *(.text* .rodata* .srodata*) }
    .init_array : { init_start = .; KEEP(*(.init_array*)) init_end = .; }
    /DISCARD/ : { *(.ARM.exidx*) }
    /* QEMU loads the first values straight into RAM. */
    .data RAM : { *(.data* .sdata* .bss* .sbss*) }
    stack_top = RAM + 64K;
}
