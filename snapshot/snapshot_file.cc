#include "snapshot/snapshot_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include <memory>

#include "base/error.h"
#include "base/hash.h"
#include "model/codec.h"
#include "snapshot/cpu_codec.h"

namespace reprise {
namespace {

constexpr std::string_view kSnapshotMagic = "REPRSNAP";
constexpr uint64_t kSmallestRam = 128 * kMib;
constexpr uint64_t kLargestRam = 8192 * kMib;
constexpr uint64_t kLargestHeader = 64 * kMib;
constexpr uint64_t kLargestPrograms = 2047 * kMib;

struct Preamble {
  char magic[8];
  uint32_t version;
  uint32_t zero;
  struct {
    uint64_t size;
    uint64_t checksum;
  } parts[3];
};

void append_frame(Bytes& file, ByteView contents) {
  const size_t start = file.size();
  file.resize(start + ZSTD_compressBound(contents.size()));
  const size_t size =
      ZSTD_compress(&file[start], file.size() - start, contents.data(), contents.size(), 1);
  if (ZSTD_isError(size)) throw HostError(std::string("zstd: ") + ZSTD_getErrorName(size));
  file.resize(start + size);
}

Mapping map_snapshot(const fs::path& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!fd || ::fstat(fd.get(), &status) < 0) {
    throw UsageError(path.string() + ": " + std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) throw UsageError(path.string() + ": is not a regular file");
  if (status.st_size == 0) return {};
  return {static_cast<size_t>(status.st_size), PROT_READ, MAP_PRIVATE, fd.get()};
}

std::string header_message(const Snapshot& snapshot) {
  proto::SnapshotHeader header;
  encode(snapshot.settings, *header.mutable_settings());
  encode(snapshot.cpu, *header.mutable_cpu());
  header.set_kernel_release(snapshot.kernel_release);
  header.set_ram_bytes(snapshot.ram.ram_bytes);
  header.mutable_pages()->Assign(snapshot.ram.pages.begin(), snapshot.ram.pages.end());
  return header.SerializeAsString();
}

std::string programs_message(const GuestPrograms& programs) {
  proto::GuestFiles message;
  for (const auto& [path, contents] : programs) {
    proto::GuestFiles::File& file = *message.add_files();
    file.set_path(path);
    file.set_contents(contents.data(), contents.size());
  }
  return message.SerializeAsString();
}

}  // namespace

void write_snapshot(const fs::path& path, const Snapshot& snapshot, const GuestPrograms& programs) {
  const std::string header = header_message(snapshot);
  const std::string files = programs_message(programs);
  const ByteView parts[] = {bytes_of(header), snapshot.ram.contents, bytes_of(files)};
  Preamble preamble{.version = kSnapshotVersion};
  kSnapshotMagic.copy(preamble.magic, sizeof preamble.magic);
  Bytes file(sizeof preamble);
  size_t most_bytes = file.size();
  for (const ByteView part : parts) most_bytes += ZSTD_compressBound(part.size());
  file.reserve(most_bytes);
  for (size_t i = 0; i < std::size(parts); ++i) {
    const size_t start = file.size();
    append_frame(file, parts[i]);
    preamble.parts[i] = {file.size() - start, hash64(ByteView(file).subspan(start))};
  }
  store(file.data(), preamble);
  write_file(path, file);
}

bool looks_like_snapshot(const fs::path& path) {
  if (path.extension() == ".snapshot" || path.extension() == ".snap") return true;
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return false;
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Bytes start(kSnapshotMagic.size());
  start.resize(fd ? read_fully(fd.get(), start, path.native()) : 0);
  return start.size() >= kSnapshotMagic.size() / 2 && kSnapshotMagic.starts_with(text_of(start));
}

SnapshotFile::SnapshotFile(fs::path path)
    : path_(std::move(path)), mapping_(map_snapshot(path_)), bytes_(mapping_.bytes()) {
  find_parts();
  read_header();
}

void SnapshotFile::refuse(std::string_view cause) const {
  throw UsageError(fmt::format("{}: {}", path_.string(), cause));
}

void SnapshotFile::find_parts() {
  constexpr std::string_view kRemake = "; copy it again, or make a new one with `snapshot create`";
  if (!kSnapshotMagic.starts_with(text_of(bytes_).substr(0, kSnapshotMagic.size()))) {
    refuse("is not a snapshot");
  }
  if (bytes_.size() < sizeof(Preamble)) refuse(fmt::format("the snapshot is truncated{}", kRemake));
  const auto preamble = load<Preamble>(bytes_.data());
  if (preamble.version > kSnapshotVersion) {
    refuse(fmt::format("the snapshot has format version {}, newer than this Reprise reads ({})",
                       preamble.version, kSnapshotVersion));
  }
  bool sound = preamble.version != 0 && preamble.zero == 0;
  size_t offset = sizeof preamble;
  for (size_t i = 0; i < kPartCount && sound; ++i) {
    const uint64_t size = preamble.parts[i].size;
    if (size > bytes_.size() - offset) refuse(fmt::format("the snapshot is truncated{}", kRemake));
    sound = hash64(bytes_.subspan(offset, size)) == preamble.parts[i].checksum;
    parts_[i] = {offset, size};
    offset += size;
  }
  if (!sound || offset != bytes_.size()) {
    refuse(fmt::format("the snapshot is corrupt (checksum mismatch){}", kRemake));
  }
  id_ = ContentKey().add(object_bytes(preamble)).hex();
}

Bytes SnapshotFile::unpack(Part part, uint64_t most_bytes) const {
  const ByteView frame = bytes_.subspan(parts_[part].first, parts_[part].second);
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  // No real part packs this well.
  const uint64_t plausible_bytes = 256 * kMib + 1000 * frame.size();
  if (size > std::min(most_bytes, plausible_bytes))
    refuse("the snapshot is corrupt (a part has an impossible size)");
  Bytes contents(size);
  if (ZSTD_decompress(contents.data(), size, frame.data(), frame.size()) != size) {
    refuse("the snapshot is corrupt (a part does not decompress)");
  }
  return contents;
}

void SnapshotFile::read_header() {
  const Bytes message = unpack(kHeader, kLargestHeader);
  proto::SnapshotHeader header;
  bool sound = header.ParseFromArray(message.data(), static_cast<int>(message.size())) &&
               header.ram_bytes() >= kSmallestRam && header.ram_bytes() <= kLargestRam &&
               header.ram_bytes() % kMib == 0 &&
               static_cast<uint64_t>(header.pages_size()) <= header.ram_bytes() / kPageBytes;
  for (const PageNumber page : header.pages()) sound &= page < header.ram_bytes() / kPageBytes;
  if (!sound) refuse("the snapshot is corrupt (its header makes no sense)");
  header_ = {decode(header.settings()),
             header.kernel_release(),
             {header.ram_bytes(), {header.pages().begin(), header.pages().end()}},
             decode(header.cpu())};
}

SavedRam SnapshotFile::read_ram() const {
  constexpr size_t kPagesAtOnce = 256;
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream(ZSTD_createDCtx(),
                                                                    ZSTD_freeDCtx);
  ZSTD_inBuffer frame{bytes_.data() + parts_[kRam].first, parts_[kRam].second};
  SavedRam ram(header_.ram.ram_bytes);
  Bytes contents(kPagesAtOnce * kPageBytes);
  for (std::span<const PageNumber> rest = header_.ram.pages; !rest.empty();) {
    const size_t count = std::min(kPagesAtOnce, rest.size());
    ZSTD_outBuffer out{contents.data(), count * kPageBytes};
    if (ZSTD_isError(ZSTD_decompressStream(stream.get(), &out, &frame)) || out.pos != out.size) {
      refuse("the snapshot is corrupt (pages are missing)");
    }
    ram.put(rest.first(count), ByteView(contents).first(out.size));
    rest = rest.subspan(count);
  }
  return ram;
}

GuestPrograms SnapshotFile::read_programs() const {
  const Bytes bytes = unpack(kPrograms, kLargestPrograms);
  proto::GuestFiles message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    refuse("the snapshot is corrupt (its programs cannot be read)");
  }
  GuestPrograms programs;
  for (const auto& file : message.files()) {
    const fs::path path = file.path();
    if (!path.is_absolute() || !path.has_filename() || path.lexically_normal() != file.path() ||
        file.path().starts_with("//") || file.path().find('\0') != std::string::npos) {
      refuse("the snapshot is corrupt (a program has an invalid path)");
    }
    programs[file.path()] = to_bytes(file.contents());
  }
  return programs;
}

}  // namespace reprise
