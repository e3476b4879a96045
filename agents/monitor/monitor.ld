/* Follows reprise_control in the monitor's page (agents/abi/monitor.h). Code gets pages of its own,
 * because an emulator retranslates code whose page is written. */
ENTRY(hook_x64_sys_call)
SECTIONS {
  . = 0xffffffff7f840000;
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) }
  . = ALIGN(4096);
  .data : { *(.data .data.* .got) *(.bss .bss.* COMMON) }
  /* Last, so that what every run writes stays on one page. */
  .large : { *(.large) }
  ASSERT(. <= 0xffffffff7f900000, "the monitor reaches into the log of agents/abi/records.h")
  /DISCARD/ : { *(.eh_frame .comment .note.*) }
}
