/* Needs three switches. A reader checks a version before and after it reads, but the version only
 * says whether a write is under way. The reader must stop after its first check, the writer
 * halfway, and the reader again before its second check. */
#include "race.h"

enum { kHalfWritten = -1 };

static atomic_uint version; /* Odd during a write. */
static atomic_int price;

static void read_price(void) {
  const unsigned before = version;
  if (before % 2 != 0) return;
  const int seen = price;
  if (version == before) assert(seen != kHalfWritten);
}

static void write_price(void) {
  version = 1;
  price = kHalfWritten;
  price = 120;
  version = kFixed ? 2 : 0;
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  version = 0;
  price = 100;
  run_threads(read_price, write_price);
  return 0;
}
