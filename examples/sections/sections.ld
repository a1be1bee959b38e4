/* Workspace pools need no initial contents, so they take no room in the image. */
SECTIONS {
  .itcm  0x00060000 : { *(.itcm) }
  .dtcm  0x20000000 (NOLOAD) : { *(.dtcm) }
  .sram  0x21200000 (NOLOAD) : { *(.sram) }
  .flash 0x28000000 : { *(.flash) }
}
