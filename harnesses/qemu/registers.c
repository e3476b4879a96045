/* Turns an input into register accesses. qtest aborts on a malformed command, which is no bug of a
 * device, so this harness writes the commands and the input only chooses among them. */
#include <reprise.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { kFirstSlot = 2, kLastSlot = 4, kBars = 6, kCommandRegister = 4, kFirstBar = 0x10 };
enum { kRead, kWrite, kWriteRam, kWait, kOperations };

struct access {
  uint8_t operation; /* Its high bits pick the width. */
  uint8_t region;
  uint16_t offset;
  uint32_t value;
};

struct region {
  int is_port;
  uint32_t base;
  uint32_t size;
};

static struct region regions[(kLastSlot - kFirstSlot + 1) * kBars];
static unsigned region_count;
static FILE* qtest;

/* Returns the number in the reply, if there is one. */
__attribute__((format(printf, 1, 2))) static uint32_t ask(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vdprintf(fileno(qtest), format, arguments);
  va_end(arguments);
  char reply[128];
  if (!fgets(reply, sizeof reply, qtest)) reprise_done();
  return strtoul(reply + strlen("OK"), NULL, 0);
}

/* Writes a PCI configuration register and reads it back. */
static uint32_t configure(unsigned slot, unsigned offset, uint32_t value) {
  ask("outl 0xcf8 %#x\n", 0x80000000 | slot << 11 | offset);
  ask("outl 0xcfc %#x\n", value);
  return ask("inl 0xcfc\n");
}

/* Does the firmware's job: gives each BAR an address, and turns the device on. */
static void map_device(unsigned slot) {
  for (unsigned bar = 0; bar < kBars; ++bar) {
    const uint32_t probe = configure(slot, kFirstBar + 4 * bar, ~0U);
    if (probe == 0) continue;
    struct region* region = &regions[region_count++];
    region->is_port = probe & 1;
    region->size = -(probe & (region->is_port ? ~3U : ~15U));
    region->base =
        region->is_port ? 0xc000 + (region_count << 8) : 0xe0000000 + (region_count << 20);
    configure(slot, kFirstBar + 4 * bar, region->base);
    const int is_64_bit = (probe & 7) == 4;
    if (is_64_bit) configure(slot, kFirstBar + 4 * ++bar, 0);
  }
  configure(slot, kCommandRegister, 7);
}

static void perform(const struct access* access) {
  const struct region* region = &regions[access->region % region_count];
  const unsigned width = access->operation / kOperations % 3;
  const uint32_t address = region->base + (access->offset % region->size >> width << width);
  switch (access->operation % kOperations) {
    case kRead: {
      const uint32_t value =
          ask("%s%c %#x\n", region->is_port ? "in" : "read", "bwl"[width], address);
      dprintf(STDOUT_FILENO, "%#x holds %#x\n", address, value);
      /* QEMU is not instrumented, so what its registers show is the feedback. */
      if (value != 0) reprise_feature((uint64_t)address << 1 | (value & 1));
      break;
    }
    case kWrite:
      ask("%s%c %#x %#x\n", region->is_port ? "out" : "write", "bwl"[width], address,
          access -> value);
      break;
    case kWriteRam:
      ask("writel %#x %#x\n", access->offset, access->value);
      break;
    default:
      usleep(access->value % 10000);
  }
}

int LLVMFuzzerInitialize(void) {
  const struct sockaddr_un address = {AF_UNIX, "/run/qtest"};
  const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  if (connect(fd, (const struct sockaddr*)&address, sizeof address) < 0) {
    perror(address.sun_path);
    exit(1);
  }
  qtest = fdopen(fd, "r");
  for (unsigned slot = kFirstSlot; slot <= kLastSlot; ++slot) map_device(slot);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  struct access access;
  for (size_t at = 0; at + sizeof access <= size; at += sizeof access) {
    memcpy(&access, data + at, sizeof access);
    perform(&access);
  }
  return 0;
}
