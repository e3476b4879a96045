/* Writes a language model of 110 KB with random weights, in the GGUF format, to the file named.
 *
 * It has Llama's architecture with one layer, so that a token costs microseconds. What it says is
 * nonsense, but it depends on the whole prompt, which is all that the fuzzers need. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { kWidth = 32, kHeads = 2, kContext = 512, kAlignment = 32 };
enum { kUint32 = 4, kInt32 = 5, kFloat32 = 6, kString = 8, kArray = 9 };
enum { kNormalToken = 1, kUnknownToken = 2, kControlToken = 3, kByteToken = 6 };

/* The vocabulary: three special tokens, the 256 bytes, the space, then the letters. */
enum { kEndToken = 2, kFirstByte = 3, kSpace = kFirstByte + 256, kTokens = kSpace + 1 + 26 };

struct Tensor {
  const char* name;
  uint64_t rows; /* 0 for the weights of a norm. */
};

static const struct Tensor kTensors[] = {
    {"token_embd.weight", kTokens},    {"output.weight", kTokens},
    {"output_norm.weight", 0},         {"blk.0.attn_norm.weight", 0},
    {"blk.0.attn_q.weight", kWidth},   {"blk.0.attn_k.weight", kWidth},
    {"blk.0.attn_v.weight", kWidth},   {"blk.0.attn_output.weight", kWidth},
    {"blk.0.ffn_norm.weight", 0},      {"blk.0.ffn_gate.weight", kWidth},
    {"blk.0.ffn_down.weight", kWidth}, {"blk.0.ffn_up.weight", kWidth},
};
enum { kTensorCount = sizeof kTensors / sizeof *kTensors, kKeyCount = 12 };

static FILE* file;

static void put32(uint32_t value) { fwrite(&value, sizeof value, 1, file); }
static void put64(uint64_t value) { fwrite(&value, sizeof value, 1, file); }
static void put_float(float value) { fwrite(&value, sizeof value, 1, file); }

static void put_string(const char* text) {
  put64(strlen(text));
  fputs(text, file);
}

static void put_key(const char* name, uint32_t type) {
  put_string(name);
  put32(type);
}

static void put_number_key(const char* name, uint32_t value) {
  put_key(name, kUint32);
  put32(value);
}

static void put_array_key(const char* name, uint32_t element_type) {
  put_key(name, kArray);
  put32(element_type);
  put64(kTokens);
}

static void put_vocabulary(void) {
  put_key("tokenizer.ggml.model", kString);
  put_string("llama");

  put_array_key("tokenizer.ggml.tokens", kString);
  put_string("<unk>");
  put_string("<s>");
  put_string("</s>");
  for (int byte = 0; byte < 256; ++byte) {
    char name[8];
    snprintf(name, sizeof name, "<0x%02X>", byte);
    put_string(name);
  }
  put_string("\xe2\x96\x81");
  for (int letter = 'a'; letter <= 'z'; ++letter) put_string((char[]){(char)letter, 0});

  put_array_key("tokenizer.ggml.scores", kFloat32);
  for (int token = 0; token < kTokens; ++token) put_float(0);

  put_array_key("tokenizer.ggml.token_type", kInt32);
  put32(kUnknownToken);
  for (int token = 1; token < kTokens; ++token) {
    const uint32_t type = token < kSpace ? kByteToken : kNormalToken;
    put32(token < kFirstByte ? kControlToken : type);
  }
}

static void put_settings(void) {
  put_key("general.architecture", kString);
  put_string("llama");
  put_number_key("llama.context_length", kContext);
  put_number_key("llama.embedding_length", kWidth);
  put_number_key("llama.feed_forward_length", kWidth);
  put_number_key("llama.block_count", 1);
  put_number_key("llama.attention.head_count", kHeads);
  put_number_key("llama.rope.dimension_count", kWidth / kHeads);
  put_key("llama.attention.layer_norm_rms_epsilon", kFloat32);
  put_float(1e-5F);
}

static void put_tensor_list(void) {
  uint64_t offset = 0;
  for (int i = 0; i < kTensorCount; ++i) {
    const uint64_t rows = kTensors[i].rows;
    put_string(kTensors[i].name);
    put32(rows ? 2 : 1);
    put64(kWidth);
    if (rows) put64(rows);
    put32(0); /* 32-bit floats. */
    put64(offset);
    offset += (rows ? rows : 1) * kWidth * sizeof(float);
  }
}

/* Between -0.5 and 0.5, and the same every time. */
static float random_weight(void) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (float)(state >> 16) / 65536 - 0.5F;
}

static void put_weights(const struct Tensor* tensor) {
  const int is_output = strcmp(tensor->name, "output.weight") == 0;
  for (int i = 0; tensor->rows == 0 && i < kWidth; ++i) put_float(1);
  for (uint64_t row = 0; row < tensor->rows; ++row) {
    /* The likeliest token is a letter, a space or the end, so that answers are valid UTF-8. */
    const int is_silent = is_output && row < kSpace && row != kEndToken;
    for (int i = 0; i < kWidth; ++i) put_float(is_silent ? 0 : random_weight());
  }
}

int main(int argc, char** argv) {
  file = argc == 2 ? fopen(argv[1], "wb") : NULL;
  if (!file) {
    fputs("usage: write-model FILE, where FILE can be written\n", stderr);
    return 2;
  }
  fputs("GGUF", file);
  put32(3);
  put64(kTensorCount);
  put64(kKeyCount);
  put_settings();
  put_vocabulary();
  put_tensor_list();
  while (ftell(file) % kAlignment != 0) fputc(0, file);
  for (int i = 0; i < kTensorCount; ++i) put_weights(&kTensors[i]);
  return fclose(file) == 0 ? 0 : 1;
}
