/* The main of the build whose branches coverage.py counts: runs each file that it is given. */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

static sigjmp_buf next_file;

static void give_up_file(int signal_number) { siglongjmp(next_file, signal_number); }

/* An input that was harmless in a fuzzer's build may crash this one, and the counts must survive.
 */
static void run_input(const char* name, const uint8_t* input, size_t size) {
  if (sigsetjmp(next_file, 1) == 0) {
    LLVMFuzzerTestOneInput(input, size);
  } else {
    fprintf(stderr, "%s crashed; its branches count up to there\n", name);
  }
}

int main(int argc, char** argv) {
  const struct sigaction action = {.sa_handler = give_up_file};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGFPE, &action, NULL);
  sigaction(SIGABRT, &action, NULL);
  static uint8_t input[1 << 20];
  for (int i = 1; i < argc; ++i) {
    FILE* file = fopen(argv[i], "rb");
    if (!file) {
      perror(argv[i]);
      return 2;
    }
    const size_t size = fread(input, 1, sizeof input, file);
    fclose(file);
    run_input(argv[i], input, size);
  }
  return 0;
}
