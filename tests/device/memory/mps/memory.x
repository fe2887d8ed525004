/* What QEMU's mps2-an385, mps2-an386 and mps3-an547 all have. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  RAM : ORIGIN = 0x20000000, LENGTH = 512K
  INPUT_ROOM : ORIGIN = 0x21000000, LENGTH = 512K
}

/* QEMU loads the inputs straight into place. */
SECTIONS
{
  .inputs : { KEEP(*(.inputs)) } > INPUT_ROOM
}
