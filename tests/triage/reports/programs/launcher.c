/* A harness that becomes the program named by the input's first word, or loads that module. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  char* file = strtok(strndup((const char*)data, size), " ");
  char* argument = strtok(NULL, " ");
  if (strstr(file, ".ko")) return (int)syscall(SYS_finit_module, open(file, O_RDONLY), argument, 0);
  return execl(file, file, argument, NULL);
}
