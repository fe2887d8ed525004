/* QEMU's RISC-V virt board. It loads the whole image into RAM and jumps to the start of that. */
ENTRY(_start)
SECTIONS
{
  . = 0x80000000;
  .text : { KEEP(*(.text.start)) *(.text .text.*) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
  .inputs : { KEEP(*(.inputs)) }
  .data : { *(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.*) }
  _stack_start = ALIGN(16) + 512K;
  /DISCARD/ : { *(.eh_frame) }
}
