/* The build defines the memories CODE, RAM and BULK before this script.
 *
 * RAM holds the program's own variables alone, between two guards. Constants, the stack, the heap
 * and the variables of the C library and of Snugfit's runtime go to BULK. The linker puts a
 * section that is not named here beside those of its kind.
 */
ENTRY(snugfit_start)

SECTIONS {
  .text : {
    snugfit_text_start = .;
    KEEP(*(.vectors)) *(.text .text.*)
    snugfit_text_end = .;
  } > CODE
  .ARM.exidx : { *(.ARM.exidx*) } > CODE

  .stack (NOLOAD) : { snugfit_stack_limit = .; . += 64K; snugfit_stack_top = .; } > BULK
  .runtime : {
    *.a:*(.data .data.* .bss .bss.* COMMON)
    *.runtime.o(.data .data.* .bss .bss.* COMMON)
  } > BULK
  .rodata : { snugfit_rodata_start = .; *(.rodata .rodata.*) snugfit_rodata_end = .; } > BULK

  .guard_below : { KEEP(*(.guard_below)) } > RAM
  .data : { *(.data .data.*) } > RAM
  .bss : { *(.bss .bss.* COMMON) } > RAM
  .guard_above (NOLOAD) : { KEEP(*(.guard_above)) } > RAM

  .heap (NOLOAD) : ALIGN(8) { snugfit_heap_start = .; end = .; } > BULK
  snugfit_heap_end = ORIGIN(BULK) + LENGTH(BULK);
}
