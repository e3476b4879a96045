/* Saves a count eight times, a millisecond apart, and checks the last. It survives short writes and
 * failed syncs, but not the failure of its last rename. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { kSaves = 8 };

static void save(int count) {
  char text[16];
  const int size = snprintf(text, sizeof text, "count %d\n", count);
  const int file = open("/tmp/next", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (ssize_t done = 0; done < size;) {
    const ssize_t written = write(file, text + done, size - done);
    if (written > 0) done += written;
  }
  while (fsync(file) != 0) usleep(1);
  close(file);
  rename("/tmp/next", "/tmp/count");
}

int main(void) {
  for (int count = 1; count <= kSaves; ++count) {
    usleep(1000);
    save(count);
  }
  char text[16] = "";
  const int file = open("/tmp/count", O_RDONLY);
  return read(file, text, sizeof text) > 6 && text[6] == '0' + kSaves ? 0 : 1;
}
