#include "text.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "base/hex.h"
#include "base/text.h"
#include "base/whole_file.h"

namespace kit {
namespace {

constexpr size_t kLongestWordBytes = 1 << 20;

}  // namespace

std::string format(const char* pattern, ...) {
  char* text = nullptr;
  va_list arguments;
  va_start(arguments, pattern);
  const int size = vasprintf(&text, pattern, arguments);
  va_end(arguments);
  if (size < 0) abort();
  std::string result(text, size);
  free(text);
  return result;
}

Words split(std::string_view text, char separator) { return reprise::split(text, {&separator, 1}); }
bool contains(std::string_view text, std::string_view part) {
  return reprise::contains(text, part);
}
std::string hex(std::string_view bytes) { return reprise::to_hex(reprise::bytes_of(bytes)); }
std::string from_hex(std::string_view digits) { return reprise::from_hex(digits); }

std::string unescape(std::string_view word) {
  std::string bytes;
  while (!word.empty()) {
    size_t used = 2;
    if (word.starts_with("\\x") && word.size() >= 4) {
      bytes += from_hex(word.substr(2, 2));
      used = 4;
    } else if (word.starts_with("\\{") && contains(word, "}") && !bytes.empty()) {
      used = word.find('}') + 1;
      const size_t copies = strtoul(word.data() + 2, nullptr, 10);
      const size_t room = kLongestWordBytes - std::min(bytes.size(), kLongestWordBytes);
      bytes.resize(bytes.size() - 1 + std::min(copies, room), bytes.back());
    } else if (word.starts_with("\\\\")) {
      bytes += '\\';
    } else if (!word.starts_with("\\e")) {
      bytes += word[0];
      used = 1;
    }
    word.remove_prefix(used);
  }
  return bytes;
}

std::string read_file(const std::string& path) { return reprise::read_whole(path); }

bool write_file(const std::string& path, std::string_view contents) {
  const std::string partial = path.substr(0, path.rfind('/') + 1) + ".partial";
  const int file = open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  if (file < 0) return false;
  const ssize_t written = write(file, contents.data(), contents.size());
  close(file);
  return written == std::ssize(contents) && rename(partial.c_str(), path.c_str()) == 0;
}

}  // namespace kit
