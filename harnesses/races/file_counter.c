/* Between processes, over a file: both read a serial number and write back the next one. */
#include <fcntl.h>
#include <sys/file.h>

#include "race.h"

static int open_counter(int flags) {
  const int file = open("serial", O_RDWR | flags, 0600);
  if (file < 0) err(1, "serial");
  return file;
}

static int read_serial(int file) {
  int serial;
  return pread(file, &serial, sizeof serial, 0) == sizeof serial ? serial : 0;
}

static void take_serial(void) {
  const int file = open_counter(0);
  if (kFixed) flock(file, LOCK_EX);
  const int next = read_serial(file) + 1;
  if (pwrite(file, &next, sizeof next, 0) < 0) err(1, "serial");
  close(file);
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  const int file = open_counter(O_CREAT | O_TRUNC);
  run_processes(take_serial, take_serial);
  assert(read_serial(file) == 2);
  close(file);
  return 0;
}
