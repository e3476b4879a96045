/* A guest that is out to upset the engine. The first byte of the input picks how, and the rest
 * seeds its random choices. Any other input only checks that the guest is as it was. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <reprise.h>
#include <stdio.h>
#include <string.h>
#include <sys/io.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agents/abi/burst.h"
#include "agents/abi/monitor.h"
#include "agents/abi/shared.h"

#define SHARED ((volatile struct reprise_shared*)REPRISE_SHARED_ADDRESS)

enum { kPageBytes = 4096, kMarkedPages = 200, kMonitorCodeOffset = 0x40000 };

static uint64_t random_state;
static volatile uint8_t marks[kMarkedPages][kPageBytes];

/* Small numbers, large ones and negative ones alike. */
static uint64_t wild(void) {
  random_state = random_state * 6364136223846793005 + 1442695040888963407;
  const uint64_t bits = (random_state ^ random_state >> 29) >> (random_state >> 58);
  return random_state >> 57 & 1 ? bits : ~bits;
}

static void scribble(volatile void* memory, size_t size, int count) {
  for (int i = 0; i < count; ++i) ((volatile uint32_t*)memory)[wild() % (size / 4)] = wild();
}

static uint8_t* physical(uint64_t address, size_t size) {
  const int memory = open("/dev/mem", O_RDWR);
  uint8_t* bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, (off_t)address);
  REPRISE_CHECK(bytes != MAP_FAILED, "cannot map %lx", address);
  return bytes;
}

static struct reprise_control* control(void) {
  return (void*)physical(REPRISE_MONITOR_PHYSICAL + REPRISE_CONTROL_OFFSET,
                         sizeof(struct reprise_control));
}

/* Turns the monitor into a slide that ends at `code`, and makes a system call. */
static void run_in_ring_0(const char* code, size_t size) {
  const size_t slide = 0x10000;
  uint8_t* text = physical(REPRISE_MONITOR_PHYSICAL + kMonitorCodeOffset, slide + kPageBytes);
  SHARED->header.fuel = INT32_MAX;
  memcpy(text + slide, code, size);
  memset(text, 0x90, slide);
  getppid();
}
#define RUN_IN_RING_0(code) run_in_ring_0(code, sizeof(code) - 1)

static void make_wild_calls(void) {
  for (int i = 0; i < 300; ++i) {
    const uint64_t call = i % 8 == 0 ? wild() : wild() % 16;
    const bool ends_run =
        call == REPRISE_CALL_DONE || call == REPRISE_CALL_FAIL || call == REPRISE_CALL_CRASH;
    if (!ends_run) syscall(REPRISE_SYSCALL, call, wild(), wild());
  }
  syscall(REPRISE_SYSCALL, REPRISE_CALL_CRASH, wild() % 2 ? (uint64_t)marks : wild(), wild());
}

static void scribble_on_shared_memory(void) {
  for (int i = 0; i < 2000; ++i) {
    SHARED->events[i] = (struct reprise_event){
        .site = wild() % 64 | wild() % 6 << 48, .kind = wild() % 11, .value = wild()};
  }
  scribble(SHARED->triggers, sizeof *SHARED - sizeof SHARED->header, 300);
  scribble(SHARED->touched, kPageBytes, 300);
  scribble(SHARED->comparisons, kPageBytes, 300);
  SHARED->header.touched_count = wild();
  SHARED->header.event_count = wild();
  SHARED->header.comparison_count = wild();
  scribble(&SHARED->header, sizeof SHARED->header, (int)(wild() % 3));
}

/* The host is told of a stop, with a report that makes no sense. */
static void forge_report(void) {
  struct reprise_control* forged = control();
  scribble(&forged->report, sizeof forged->report, 12);
  scribble(forged->boundaries, sizeof forged->boundaries, 100);
  memset(forged->roles, 1, sizeof forged->roles);
  forged->report.stop = wild() % 40;
  RUN_IN_RING_0("\xf4\x0f\x01\x1d\x02\0\0\0\x0f\x0b\0\0\0\0\0\0\0\0\0\0"); /* hlt, then as 't' */
}

static void use_ports(uint64_t count) {
  REPRISE_CHECK(ioperm(0, 65536, 1) == 0, "no ports");
  uint8_t buffer[64];
  for (uint64_t i = 0; i < count; ++i) {
    outl(wild(), wild() % 65532);
    REPRISE_CHECK(inb(wild()) == 0xff, "a port answered");
    insw(wild() % 65532, buffer, sizeof buffer / 2);
    outsb(wild(), buffer, 3);
  }
}

/* KVM logs a page for each byte of a backward `rep insb`, which fills its ring in mid-instruction.
 */
static void overrun_dirty_ring(void) {
  REPRISE_CHECK(ioperm(0, 65536, 1) == 0, "no ports");
  for (int page = 0; page < kMarkedPages; ++page) {
    volatile uint8_t* last = &marks[page][kPageBytes - 1];
    size_t count = 1000;
    __asm__ volatile("std; rep insb; cld" : "+D"(last), "+c"(count) : "d"(0x80) : "memory");
  }
}

/* The hole below 4 GiB starts with the memory that the host and the monitor use for bursts. */
static void use_mmio(void) {
  uint8_t* hole = physical(REPRISE_BURST_PHYSICAL, 2 * REPRISE_BURST_BYTES);
  scribble(hole, 2 * REPRISE_BURST_BYTES, 500);
  scribble(hole + offsetof(struct reprise_burst, saved), 16 * kPageBytes, 500);
  scribble(hole, kPageBytes, 2000);
  *(volatile struct reprise_burst_page*)hole = (struct reprise_burst_page){REPRISE_BURST_RUNS};
  memset(hole + offsetof(struct reprise_burst, done), 0, 16);
  REPRISE_CHECK(*(volatile uint8_t*)(hole + REPRISE_BURST_BYTES) == 0xff, "memory answered");
}

/* Each call is a stop that the host serves, and none moves time. */
static void ask_the_host_for_ever(void) {
  SHARED->header.watch = REPRISE_WATCH_TRACE;
  __asm__ volatile("1: movl %1, %0; mov %2, %%eax; mov %3, %%edi; syscall; jmp 1b"
                   : "=m"(SHARED->header.event_count)
                   : "i"(REPRISE_MAX_EVENTS), "i"(REPRISE_SYSCALL), "i"(REPRISE_CALL_OBSERVE)
                   : "rax", "rdi", "rcx", "r11");
}

static void flood_the_console(void) {
  static char text[1 << 16];
  memset(text, '\x1b', sizeof text);
  while (write(1, text, sizeof text) > 0) continue;
}

/* What takes seconds needs a word that a search does not stumble on. */
static __attribute__((no_sanitize("coverage"), noinline)) bool may_be_slow(const uint8_t* input,
                                                                           size_t size) {
  return size == 5 && (input[1] ^ 's' | input[2] ^ 'l' | input[3] ^ 'o' | input[4] ^ 'w') == 0;
}

static void misbehave_slowly(int choice) {
  if (choice == 'p') use_ports(UINT64_MAX);
  if (choice == 'c') RUN_IN_RING_0("\xfa\xeb\xfe"); /* cli; jmp . */
  if (choice == 'a') ask_the_host_for_ever();
  if (choice == 'f')
    for (;;) fork();
}

int LLVMFuzzerTestOneInput(const uint8_t* input, size_t size) {
  for (size_t i = 0; i < size; ++i) random_state = random_state * 257 + input[i];
  if (may_be_slow(input, size)) misbehave_slowly(input[0]);
  switch (size == 0 ? 0 : input[0]) {
    case 'h':
      make_wild_calls();
      break;
    case 's':
      scribble_on_shared_memory();
      break;
    case 'r':
      forge_report();
      break;
    case 'p':
      use_ports(100);
      break;
    case 'o':
      overrun_dirty_ring();
      break;
    case 'm':
      use_mmio();
      break;
    case 't':
      RUN_IN_RING_0("\x0f\x01\x1d\x02\0\0\0\x0f\x0b\0\0\0\0\0\0\0\0\0\0"); /* lidt [zeros]; ud2 */
      break;
    case 'c':
      RUN_IN_RING_0("\xfa\xf4"); /* cli; hlt */
      break;
    case 'w':
      flood_the_console();
      break;
    default:
      for (int page = 0; page < kMarkedPages; ++page) {
        REPRISE_CHECK(marks[page][kPageBytes - 1] == 0, "page %d was not reset", page);
      }
  }
  return 0;
}
