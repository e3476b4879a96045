#include "hypervisor/guest_memory.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "snapshot/saved_ram.h"

namespace reprise {
namespace {

using testing::ElementsAre;

TEST(GuestMemory, HostWritesAreTrackedAndUndone) {
  SavedRam saved(16 * kMib);
  const PageNumber page = 2;
  saved.put({&page, 1}, Bytes(kPageBytes, 9));
  GuestMemory memory(saved.size(), saved.file());

  memory.write({3 * kPageBytes - 1}, Bytes{1, 0});
  EXPECT_THAT(memory.dirty_pages(), ElementsAre(2, 3));
  EXPECT_TRUE(memory.restore_page(2));
  EXPECT_FALSE(memory.restore_page(3)) << "it was written with the value that it had";
  EXPECT_EQ(memory.read<uint8_t>({3 * kPageBytes - 1}), 9);
}

TEST(GuestMemory, WritesThroughSurviveAReset) {
  const SavedRam saved(16 * kMib);
  GuestMemory memory(saved.size(), saved.file());
  memory.write({0}, Bytes{1});
  memory.write_through({1}, 5);
  memory.write_through({kPageBytes}, 6);
  memory.restore_page(0);
  EXPECT_EQ(memory.read<uint16_t>({0}), 5 << 8);
  EXPECT_EQ(memory.read<uint8_t>({kPageBytes}), 6);
}

TEST(GuestMemory, WorkersOnOneSnapshotDoNotSeeEachOther) {
  const SavedRam saved(16 * kMib);
  GuestMemory one(saved.size(), saved.file());
  const GuestMemory other(saved.size(), saved.file());
  one.write({0}, Bytes{1});
  one.write_through({1}, 5);
  EXPECT_EQ(other.read<uint16_t>({0}), 0);
  EXPECT_EQ(other.saved_page(0)[1], 0);
}

TEST(PageMender, MendsAChangeAtEveryOffset) {
  const Bytes saved(kPageBytes, 3);
  for (const PageMender mend : {mend_page_by_words, fastest_page_mender()}) {
    Bytes live = saved;
    for (uint8_t& byte : live) {
      ++byte;
      ASSERT_TRUE(mend(live.data(), saved.data()));
      ASSERT_EQ(byte, 3);
    }
    EXPECT_FALSE(mend(live.data(), saved.data()));
  }
}

TEST(GuestMemory, AddressesOutsideRamReadAsNothing) {
  GuestMemory memory(kLowRamLimit + kMib);
  memory.write({kHighRamStart}, Bytes{1});
  EXPECT_THAT(memory.dirty_pages(), ElementsAre(kLowRamLimit / kPageBytes));
  for (const uint64_t address :
       {kLowRamLimit - 1, kLowRamLimit + 1, kHighRamStart + kMib - 1, ~uint64_t{0}}) {
    EXPECT_TRUE(memory.view({address}, 2).empty()) << address;
  }
  EXPECT_TRUE(memory.view({1}, ~uint64_t{0}).empty());
}

}  // namespace
}  // namespace reprise
