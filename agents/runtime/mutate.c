/* LLVMFuzzerMutate: the plain byte mutator that a custom mutator may call for its fields. */
#include <string.h>

#include "agents/runtime/custom_mutator.h"

struct reprise_field {
  uint8_t* data;
  size_t size;
  size_t max_size;
};

static uint64_t reprise_random_state;
static const struct reprise_comparison* reprise_hints;
static size_t reprise_hint_count;

void reprise_prepare_mutate(uint64_t seed, const struct reprise_comparison* hints, size_t count) {
  reprise_random_state = ~seed;
  reprise_hints = hints;
  reprise_hint_count = count;
}

/* 0 if the bound is 0. */
static size_t reprise_random_below(size_t bound) {
  reprise_random_state = reprise_random_state * 6364136223846793005 + 1442695040888963407;
  return (reprise_random_state >> 32) * bound >> 32;
}

static size_t reprise_smaller(size_t a, size_t b) { return a < b ? a : b; }

/* From 1 to `most`, and usually small. */
static size_t reprise_random_length(size_t most) {
  return 1 + reprise_random_below(reprise_smaller(most, (size_t)1 << reprise_random_below(7)));
}

/* Puts `bytes` in the place of the `old` ones at `at`, if they fit. */
static bool reprise_splice(struct reprise_field* field, size_t at, size_t old, const uint8_t* bytes,
                           size_t size) {
  if (field->size - old + size > field->max_size) return false;
  memmove(field->data + at + size, field->data + at + old, field->size - at - old);
  memcpy(field->data + at, bytes, size);
  field->size += size - old;
  return true;
}

/* Inserts or overwrites, anywhere. */
static bool reprise_place(struct reprise_field* field, const uint8_t* bytes, size_t size) {
  const size_t at = reprise_random_below(field->size + 1);
  const size_t old = reprise_random_below(2) ? reprise_smaller(size, field->size - at) : 0;
  return size > 0 && reprise_splice(field, at, old, bytes, size);
}

static bool reprise_replace(struct reprise_field* field, const uint8_t* old, size_t old_size,
                            const uint8_t* bytes, size_t size) {
  if (old_size == 0 || old_size > field->size) return false;
  const size_t places = field->size - old_size + 1;
  const size_t first = reprise_random_below(places);
  for (size_t i = 0; i < places; ++i) {
    const size_t at = (first + i) % places;
    if (memcmp(field->data + at, old, old_size) == 0)
      return reprise_splice(field, at, old_size, bytes, size);
  }
  return false;
}

static void reprise_reverse(uint8_t* bytes, size_t size) {
  for (size_t i = 0; i < size / 2; ++i) {
    const uint8_t kept = bytes[i];
    bytes[i] = bytes[size - 1 - i];
    bytes[size - 1 - i] = kept;
  }
}

/* Puts one operand of a comparison where the other stands, or else anywhere. */
static bool reprise_follow_hint(struct reprise_field* field) {
  if (reprise_hint_count == 0) return false;
  struct reprise_comparison hint = reprise_hints[reprise_random_below(reprise_hint_count)];
  if (hint.kind != REPRISE_COMPARE_MEMORY) {
    size_t width = reprise_smaller(hint.left_size, 8);
    /* The target may have widened what it read. */
    if (reprise_random_below(2)) {
      while (width > 1 && hint.left[width - 1] == 0 && hint.right[width - 1] == 0) --width;
    }
    hint.left_size = hint.right_size = width;
    if (reprise_random_below(4) == 0) {
      reprise_reverse(hint.left, width);
      reprise_reverse(hint.right, width);
    }
  }
  if (reprise_replace(field, hint.right, hint.right_size, hint.left, hint.left_size)) return true;
  if (hint.kind == REPRISE_COMPARE_CONSTANT || hint.right_size == 0) {
    return reprise_place(field, hint.left, hint.left_size);
  }
  return reprise_replace(field, hint.left, hint.left_size, hint.right, hint.right_size) ||
         (reprise_random_below(2) ? reprise_place(field, hint.left, hint.left_size)
                                  : reprise_place(field, hint.right, hint.right_size));
}

static bool reprise_change_byte(struct reprise_field* field) {
  if (field->size == 0) return false;
  uint8_t* byte = &field->data[reprise_random_below(field->size)];
  const uint8_t choices[] = {*byte ^ 1U << reprise_random_below(8),
                             *byte + 8 - reprise_random_below(17), reprise_random_below(256),
                             ' ' + reprise_random_below(95)};
  *byte = choices[reprise_random_below(sizeof choices)];
  return true;
}

/* Noise, a run of an extreme byte, or a copy of a part of the field. */
static bool reprise_add_block(struct reprise_field* field) {
  static const uint8_t kExtremes[] = {0, 0x7f, 0x80, 0xff};
  uint8_t block[64];
  const size_t size = reprise_random_length(sizeof block);
  const size_t source = reprise_random_below(3);
  if (source == 0 && size <= field->size) {
    memcpy(block, field->data + reprise_random_below(field->size - size + 1), size);
  } else if (source == 1) {
    memset(block, kExtremes[reprise_random_below(sizeof kExtremes)], size);
  } else {
    for (size_t i = 0; i < size; ++i) block[i] = reprise_random_below(256);
  }
  return reprise_place(field, block, size);
}

static bool reprise_erase_block(struct reprise_field* field) {
  if (field->size < 2) return false;
  const size_t size = reprise_random_length(field->size - 1);
  return reprise_splice(field, reprise_random_below(field->size - size + 1), size,
                        (const uint8_t*)"", 0);
}

__attribute__((visibility("default"))) size_t LLVMFuzzerMutate(uint8_t* data, size_t size,
                                                               size_t max_size) {
  static bool (*const kEdits[])(struct reprise_field*) = {
      reprise_follow_hint, reprise_follow_hint, reprise_change_byte, reprise_change_byte,
      reprise_add_block,   reprise_add_block,   reprise_erase_block};
  struct reprise_field field = {data, reprise_smaller(size, max_size), max_size};
  for (int attempt = 0; attempt < 32 && max_size > 0; ++attempt) {
    if (kEdits[reprise_random_below(sizeof kEdits / sizeof *kEdits)](&field)) break;
  }
  return field.size;
}
