/* A kernel module that commits, as it loads, the fault that its parameter names. */
#include <linux/module.h>

static char* fault = "";
module_param(fault, charp, 0);

static noinline int store_at(int* volatile address) { return *address = 1; }

static int start(void) {
  static volatile int zero;
  if (strcmp(fault, "null") == 0) return store_at((int*)8);
  if (strcmp(fault, "wild") == 0) return store_at((int*)0x4141414141414141);
  if (strcmp(fault, "divide") == 0) return 100 / zero;
  if (strcmp(fault, "panic") == 0) panic("asked to");
  BUG_ON(strcmp(fault, "bug") == 0);
  return 0;
}

module_init(start);
MODULE_LICENSE("GPL");
