/* The micro:bit v2: 512 KB of flash in 4 KB pages, 128 KB of RAM. */
MEMORY
{
  FLASH     : ORIGIN = 0x00000000, LENGTH = 132K
  ALARMS    : ORIGIN = 0x00021000, LENGTH = 24K
  KEY       : ORIGIN = 0x00027000, LENGTH = 4K
  BASELINES : ORIGIN = 0x00028000, LENGTH = 2 * 16K
  MODELS    : ORIGIN = 0x00030000, LENGTH = 2 * 160K
  CONSTANTS : ORIGIN = 0x00078000, LENGTH = 32K
  RAM       : ORIGIN = 0x20000000, LENGTH = 32K
  WORK      : ORIGIN = 0x20008000, LENGTH = 2 * 48K
}

_misfit_alarms = ORIGIN(ALARMS);
_misfit_alarms_end = ORIGIN(ALARMS) + LENGTH(ALARMS);

/* Boards in the field hold their records at these addresses, so the code cannot grow in place. Its
   constants, signatures and convolutions lie in the end of the second slot. The first still holds any
   model that a board has. */
_misfit_models_limit = ORIGIN(CONSTANTS);
SECTIONS { .constants : { *(.rodata .rodata.* .text.*ed25519_compact* .text.*network9operators*) } > CONSTANTS }
