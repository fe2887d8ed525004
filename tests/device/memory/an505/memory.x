/* QEMU's mps2-an505, which starts in the secure state and so at the secure aliases. */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 512K
  RAM : ORIGIN = 0x38000000, LENGTH = 512K
  INPUT_ROOM : ORIGIN = 0x10100000, LENGTH = 512K
}

/* QEMU loads the inputs straight into place. */
SECTIONS
{
  .inputs : { KEEP(*(.inputs)) } > INPUT_ROOM
}
