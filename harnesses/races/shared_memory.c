/* Between processes, over shared memory: both can claim the same slot of a queue. */
#include <sys/mman.h>

#include "race.h"

struct queue {
  atomic_int length;
  pid_t slots[2];
};

static struct queue* queue;

static void enqueue(void) {
  const int slot = kFixed ? queue->length++ : queue->length;
  queue->slots[slot] = getpid();
  if (!kFixed) queue->length = slot + 1;
}

int LLVMFuzzerInitialize(UNUSED int* argc, UNUSED char*** argv) {
  queue = mmap(NULL, sizeof *queue, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (queue == MAP_FAILED) err(1, "mmap");
  return 0;
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  *queue = (struct queue){0};
  run_processes(enqueue, enqueue);
  assert(queue->slots[0] != 0 && queue->slots[1] != 0);
  return 0;
}
