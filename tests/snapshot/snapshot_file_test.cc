#include "snapshot/snapshot_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "hypervisor/guest_memory.h"

namespace reprise {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class SnapshotFileTest : public testing::Test {
 protected:
  SnapshotFileTest() {
    snapshot_.ram.add({0x5000}, Bytes(kPageBytes + 1, 7));
    snapshot_.ram.add({0x100000}, Bytes(8 * kPageBytes));
    snapshot_.ram.add({kHighRamStart}, to_bytes("high"));
  }

  TemporaryFolder folder_;
  fs::path path_ = folder_.path() / "file";
  Snapshot snapshot_{.settings = {.name = "example", .faults = {REPRISE_KILL}},
                     .kernel_release = "6.1",
                     .ram = {.ram_bytes = 4096 * kMib},
                     .cpu = {.profile = standard_cpu_profile(), .regs = {1, 2}, .msrs = {{3, 4}}}};
};

TEST_F(SnapshotFileTest, KeepsEverythingButZeroPages) {
  const GuestPrograms programs = {{"/bin/a", to_bytes("program")}};
  write_snapshot(path_, snapshot_, programs);
  const SnapshotFile file(path_);
  const Snapshot& read = file.header();
  EXPECT_THAT(read.ram.pages, testing::ElementsAre(5, 6, kLowRamLimit / kPageBytes));
  const SavedRam ram = file.read_ram();
  const GuestMemory memory(ram.size(), ram.file());
  EXPECT_EQ(memory.read<uint16_t>({0x6000}), 7);
  EXPECT_EQ(text_of(memory.view({kHighRamStart}, 4)), "high");
  EXPECT_THAT(differences(read.cpu, snapshot_.cpu), testing::IsEmpty());
  EXPECT_EQ(read.cpu.profile.size(), snapshot_.cpu.profile.size());
  EXPECT_EQ(read.settings.faults, snapshot_.settings.faults);
  EXPECT_EQ(file.read_programs(), programs);
}

TEST_F(SnapshotFileTest, NoticesEveryChangedByteAndEveryCut) {
  write_snapshot(path_, snapshot_, {});
  const Bytes whole = read_file(path_);
  for (size_t at = 0; at < whole.size(); ++at) {
    Bytes changed = whole;
    changed[at] ^= 1;
    write_file(path_, changed);
    EXPECT_THROW(SnapshotFile{path_}, UsageError) << "byte " << at;
    write_file(path_, ByteView(whole).first(at));
    EXPECT_THAT([&] { SnapshotFile{path_}; }, ThrowsMessage<UsageError>(HasSubstr("truncated")));
  }
}

TEST_F(SnapshotFileTest, RefusesPagesOutsideRamAndPathsOutsideTheRoot) {
  for (const char* path : {"/../escape", "relative", "//etc/passwd", "/folder/"}) {
    write_snapshot(path_, snapshot_, {{path, {}}});
    EXPECT_THROW(SnapshotFile(path_).read_programs(), UsageError) << path;
  }
  snapshot_.ram.ram_bytes = 128 * kMib;
  write_snapshot(path_, snapshot_, {});
  EXPECT_THROW(SnapshotFile{path_}, UsageError);
}

}  // namespace
}  // namespace reprise
