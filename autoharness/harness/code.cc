#include "autoharness/harness/code.h"

#include <algorithm>

namespace reprise::source {
namespace {

constexpr size_t kMostRounds = 32;

struct HarnessHelper {
  std::string_view call;
  std::string_view text;
};

constexpr HarnessHelper kHarnessHelpers[] = {
    {"fuzz_copy(", R"(/* A copy on the heap, where a sanitizer sees any access past its end. */
static void *fuzz_copy(const void *from, size_t size, size_t zeros) {
  char *copy = (char *)malloc(size + zeros);
  if (size != 0) memcpy(copy, from, size);
  memset(copy + size, 0, zeros);
  return copy;
}
)"},
    {"fuzz_line(", R"(/* Takes the first line off the input, and returns its size. */
static size_t fuzz_line(const uint8_t **data, size_t *size) {
  size_t length = 0, taken;
  while (length < *size && (*data)[length] != '\n') ++length;
  taken = length < *size ? length + 1 : length;
  *data += taken;
  *size -= taken;
  return length;
}
)"},
    {"fuzz_take(",
     R"(/* Fills a value from the start of the input, and with zeros once that runs out. */
static void fuzz_take(void *to, size_t count, const uint8_t **data, size_t *size) {
  size_t taken = count < *size ? count : *size;
  memset(to, 0, count);
  if (taken != 0) memcpy(to, *data, taken);
  *data += taken;
  *size -= taken;
}
)"},
    {"fuzz_file(", R"(static void fuzz_file(const char *path, const uint8_t *data, size_t size) {
  FILE *file = fopen(path, "wb");
  if (file == NULL) abort();
  fwrite(data, 1, size, file);
  fclose(file);
}
)"},
    {"fuzz_keep(", R"(/* Keeps the optimiser from dropping a call whose result is not used. */
static void fuzz_keep(const void *value) { __asm__ volatile("" : : "r"(value) : "memory"); }
)"}};

}  // namespace

std::string type_text(const facts::Type& type) {
  const bool is_simple = type.spelling().find_first_of("([") == std::string::npos;
  return is_simple ? type.spelling() : "__typeof__(" + type.spelling() + ")";
}

std::string HarnessCode::name(std::string_view hint, std::string_view prefix) {
  const std::string stem = std::string(prefix) + replaced(safe_name(hint), "-", "_");
  std::string name = stem;
  for (int number = 2; !names_.insert(name).second; ++number) name = stem + std::to_string(number);
  return name;
}

void HarnessCode::add_line(const std::string& text) {
  body_ += std::string(2 * depth_, ' ') + text + "\n";
}

void HarnessCode::open(const std::string& head) {
  add_line(head + " {");
  ++depth_;
  defer("}");
}

void HarnessCode::unwind(size_t mark) {
  for (; deferred_.size() > mark; deferred_.pop_back()) {
    if (deferred_.back() == "}") --depth_;
    // A test with nothing behind it.
    if (deferred_.back() == "}" && body_.ends_with("{\n")) {
      body_.resize(body_.rfind('\n', body_.size() - 2) + 1);
      continue;
    }
    add_line(deferred_.back());
  }
}

void HarnessCode::declare(const facts::Type& type, const std::string& name) {
  if (is_cxx_) return line("{} {}{{}};", type_text(type), name);
  line("{} {};", type_text(type), name);
  line("memset(&{0}, 0, sizeof {0});", name);
}

std::string HarnessCode::choice(const Words& values) {
  if (values.size() == 1) return values[0];
  const size_t count = std::min(values.size(), kMostRounds);
  rounds_ = std::max(rounds_, count);
  const std::string table = name("choices", "fuzz_");
  define(fmt::format("static const long long {}[] = {{{}}};", table, join(values, ", ")));
  // The input's size shifts each further choice against the first, so that all mixtures occur.
  const std::string round =
      stride_ == 0 && count == values.size()
          ? "fuzz_round"
          : fmt::format("(fuzz_round + fuzz_size / {})", std::max<size_t>(stride_, 1));
  stride_ = stride_ == 0 ? 1 : std::min<size_t>(stride_ * 2, 64);
  return fmt::format("{}[{} % {}]", table, round, values.size());
}

void HarnessCode::include(const std::string& header) {
  if (std::ranges::find(includes_, header) == includes_.end()) includes_.push_back(header);
}

std::string HarnessCode::finish(std::string_view subject, bool skips_empty_input) {
  unwind(0);
  std::string text = fmt::format("/* A harness for {}, written by Reprise. */\n", subject);
  for (const char* header : {"stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h"}) {
    text += fmt::format("#include <{}>\n", header);
  }
  for (const std::string& header : includes_) {
    if (header.starts_with('<')) text += fmt::format("#include {}\n", header);
  }
  text += "\n";
  for (const std::string& header : includes_) {
    if (!header.starts_with('<')) text += fmt::format("#include \"{}\"\n", header);
  }
  text += "\nstatic size_t fuzz_round, fuzz_size;\n" + definitions_ + "\n";
  for (const HarnessHelper& helper : kHarnessHelpers) {
    if (contains(body_, helper.call)) text += std::string(helper.text) + "\n";
  }
  text += "static void fuzz_once(const uint8_t *data, size_t size) {\n" + body_ + "}\n\n";
  text += fmt::format("{}int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {{\n",
                      is_cxx_ ? "extern \"C\" " : "");
  if (skips_empty_input) text += "  if (size == 0) return 0;\n";
  text += "  fuzz_size = size;\n";
  text += fmt::format("  for (fuzz_round = 0; fuzz_round < {}; ++fuzz_round) {{\n", rounds_);
  text += is_cxx_ ? "    try {\n      fuzz_once(data, size);\n    } catch (...) {\n    }\n"
                  : "    fuzz_once(data, size);\n";
  return text + "  }\n  return 0;\n}\n";
}

}  // namespace reprise::source
