/* A crash between a write and a rename: the index names a segment before the segment has that name.
 * Needs the writer to be killed. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "race.h"

static const char kIndex[] = "index";
static const char kDraft[] = "segment.new";
static const char kSegment[] = "segment";

static int open_file(const char* path, int flags) {
  const int file = open(path, O_RDWR | O_CREAT | flags, 0600);
  if (file < 0) err(1, "%s", path);
  return file;
}

static void write_file(const char* path, const char* text) {
  const int file = open_file(path, O_TRUNC);
  if (write(file, text, strlen(text)) < 0) err(1, "%s", path);
  close(file);
}

static void commit_segment(void) {
  write_file(kDraft, "records");
  if (!kFixed) write_file(kIndex, kSegment);
  if (rename(kDraft, kSegment) < 0) err(1, "%s", kSegment);
  if (kFixed) write_file(kIndex, kSegment);
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  unlink(kSegment);
  const int index = open_file(kIndex, O_TRUNC);
  await_process(start_process(commit_segment));
  const bool listed = lseek(index, 0, SEEK_END) > 0;
  assert(!listed || access(kSegment, F_OK) == 0);
  close(index);
  return 0;
}
