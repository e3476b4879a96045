/* Decodes the input as an image in any of the formats that stb_image knows. */
#include <stdint.h>
#include <stdlib.h>

/* A few bytes of header can ask for gigabytes, or for seconds of work. */
enum { kMaxBlockBytes = 1 << 20 };
#define STBI_MAX_DIMENSIONS 64
#define STBI_MALLOC(size) ((size) <= kMaxBlockBytes ? malloc(size) : NULL)
#define STBI_REALLOC(block, size) ((size) <= kMaxBlockBytes ? realloc(block, size) : NULL)
#define STBI_FREE(block) free(block)

#define STBI_ASSERT(condition) ((void)0) /* As in a release build. */
#define STBI_NO_STDIO
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  int width = 0;
  int height = 0;
  int channels = 0;
  stbi_image_free(stbi_load_from_memory(data, (int)size, &width, &height, &channels, STBI_rgb));
  return 0;
}
