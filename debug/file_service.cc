#include "debug/file_service.h"

#include <endian.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hex.h"
#include "base/text.h"
#include "binary/shared_libraries.h"
#include "debug/remote_connection.h"

namespace reprise {
namespace {

// The protocol has error numbers of its own.
constexpr const char* kNoSuchFile = "F-1,2";
constexpr const char* kBadDescriptor = "F-1,9";
constexpr const char* kInvalidArgument = "F-1,16";
constexpr const char* kReadOnly = "F-1,1e";

std::string reply_with_data(std::string_view data) {
  return fmt::format("F{:x};", data.size()).append(data);
}

}  // namespace

std::string FileService::answer(std::string_view request) {
  const std::string_view operation = text_before(request, ":");
  const std::string_view arguments = text_after(request, ":");
  if (operation == "setfs") return "F0";
  if (operation == "open") return open(arguments);
  if (operation == "pread") return read(arguments);
  if (operation == "fstat") return status(arguments);
  if (operation == "close")
    return files_.erase(leading_number(arguments, 16)) ? "F0" : kBadDescriptor;
  if (operation == "pwrite" || operation == "unlink") return kReadOnly;
  return "";
}

std::string FileService::open(std::string_view arguments) {
  if (leading_number(text_after(arguments, ","), 16) != 0) return kReadOnly;
  const std::string name = from_hex(text_before(arguments, ","));
  if (name.find('\0') != std::string::npos) return kNoSuchFile;
  const std::optional<fs::path> path = resolve_under(root_, name);
  if (!path || !fs::is_regular_file(*path)) return kNoSuchFile;
  Fd file(::open(path->c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return kNoSuchFile;
  const int number = file.get();
  files_[number] = std::move(file);
  return fmt::format("F{:x}", number);
}

std::string FileService::read(std::string_view arguments) const {
  const auto file = files_.find(leading_number(arguments, 16));
  if (file == files_.end()) return kBadDescriptor;
  const std::string_view range = text_after(arguments, ",");
  // Escaping can double the data.
  std::string data(std::min(leading_number(range, 16), RemoteConnection::kPacketBytes / 2 - 16), 0);
  const auto offset = static_cast<off_t>(leading_number(text_after(range, ","), 16));
  const ssize_t count = ::pread(file->second.get(), data.data(), data.size(), offset);
  if (count < 0) return kInvalidArgument;
  data.resize(count);
  return reply_with_data(data);
}

std::string FileService::status(std::string_view arguments) const {
  // The protocol's struct stat is big-endian and packed.
  constexpr size_t kStatBytes = 64;
  constexpr size_t kModeOffset = 8;
  constexpr size_t kSizeOffset = 28;
  const auto file = files_.find(leading_number(arguments, 16));
  struct stat local{};
  if (file == files_.end() || ::fstat(file->second.get(), &local) < 0) return kBadDescriptor;
  Bytes remote(kStatBytes);
  store<uint32_t>(&remote[kModeOffset], htobe32(S_IFREG | 0555));
  store<uint64_t>(&remote[kSizeOffset], htobe64(local.st_size));
  return reply_with_data(text_of(remote));
}

}  // namespace reprise
