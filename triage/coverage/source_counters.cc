#include "triage/coverage/source_counters.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "agents/abi/profile.h"

namespace reprise {
namespace {

/// Version 10 of the raw profile, which is clang 19's (InstrProfData.inc among LLVM's headers).
struct RawProfileHeader {
  uint64_t magic = 0xff6c70726f667281;
  uint64_t version = 10;
  uint64_t binary_ids_size = 0;
  uint64_t record_count = 0;
  uint64_t padding_before_counters = 0;
  uint64_t counter_count = 0;
  uint64_t padding_after_counters = 0;
  uint64_t bitmap_size = 0;
  uint64_t padding_after_bitmap = 0;
  uint64_t names_size = 0;
  uint64_t counters_from_records = 0;
  uint64_t bitmap_from_records = 0;
  uint64_t names_address = 0;
  uint64_t vtable_count = 0;
  uint64_t vtable_names_size = 0;
  uint64_t last_value_kind = 2;
};
constexpr size_t kProfileRecordBytes = 64;

ElfSection profile_section(const ElfFile& program, std::string_view name) {
  return program.section(fmt::format("__llvm_prf_{}", name)).value_or(ElfSection{});
}

uint64_t padding_after(uint64_t size) { return -size % 8; }

}  // namespace

bool has_source_coverage(const ElfFile& program) {
  return program.section("__llvm_covmap") && program.section(".reprise") &&
         !profile_section(program, "cnts").contents.empty() &&
         program.symbol("reprise_start_profile");
}

SourceCounters::SourceCounters(const ElfFile& program) : program_(program) {
  const ElfSection counters = profile_section(program, "cnts");
  const std::string_view names = text_of(profile_section(program, "names").contents);
  const auto first = std::ranges::find(program.segments(), uint32_t{PT_LOAD}, &ElfSegment::type);
  const uint64_t base = first != program.segments().end() ? first->address : 0;
  guest_path_ =
      fmt::format(REPRISE_PROFILE_PATH "{:x}",
                  reprise_profile_id(names.data(), names.size(), counters.address - base));
  totals_.resize(counters.contents.size() / sizeof(uint64_t));
  at_start_ = totals_;
}

std::vector<uint64_t> SourceCounters::read(Debuggee& guest) const {
  return array_from<uint64_t>(guest.read_file(guest_path_, totals_.size() * sizeof(uint64_t)));
}

void SourceCounters::read_start(Debuggee& guest) {
  at_start_ = read(guest);
  at_start_.resize(totals_.size());
  totals_ = at_start_;
}

void SourceCounters::add_run(Debuggee& guest) {
  const std::vector<uint64_t> now = read(guest);
  for (size_t i = 0; i < std::min(now.size(), totals_.size()); ++i) {
    totals_[i] += now[i] - std::min(now[i], at_start_[i]);
  }
}

Bytes SourceCounters::raw_profile() const {
  const ElfSection records = profile_section(program_, "data");
  const ElfSection bitmap = profile_section(program_, "bits");
  const ElfSection names = profile_section(program_, "names");
  const RawProfileHeader header{
      .record_count = records.contents.size() / kProfileRecordBytes,
      .counter_count = totals_.size(),
      .bitmap_size = bitmap.contents.size(),
      .padding_after_bitmap = padding_after(bitmap.contents.size()),
      .names_size = names.contents.size(),
      .counters_from_records = profile_section(program_, "cnts").address - records.address,
      .bitmap_from_records = bitmap.address - records.address};
  Bytes profile;
  for (const ByteView part : {object_bytes(header), records.contents, array_bytes(totals_),
                              bitmap.contents, names.contents}) {
    profile.insert(profile.end(), part.begin(), part.end());
    profile.resize(profile.size() + padding_after(profile.size()));
  }
  return profile;
}

}  // namespace reprise
