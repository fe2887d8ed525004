/* What QEMU's mps2-an385, mps2-an386 and mps3-an547 all have. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  RAM : ORIGIN = 0x20000000, LENGTH = 512K
}
