/* Kernel routines whose usual way is slow to boot through or to store. */
#include "agents/monitor/kernel.h"

typedef void copy_t(void* to, const void* from, size_t size);

IMPORT(void*, __text_poke, (copy_t * copy, void* to, const void* from, size_t size));
IMPORT(uint64_t, free_reserved_area, (void* start, void* end, int fill, const char* name));
IMPORT_DATA(char, _text);
IMPORT_DATA(char, _end);

/* The kernel's own text is writable (rodata=off), so it needs no second address space to patch. */
void* hook___text_poke(copy_t* copy, char* to, const void* from, size_t size) {
  if (to < kernel__text || to >= kernel__end) return kernel___text_poke(copy, to, from, size);
  copy(to, from, size);
  return to;
}

/* Start-up code and the initramfs are zeroed, not poisoned: a snapshot stores no zero pages. */
uint64_t hook_free_reserved_area(void* start, void* end, int fill, const char* name) {
  (void)fill;
  return kernel_free_reserved_area(start, end, 0, name);
}
