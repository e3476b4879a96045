#include <gmock/gmock.h>

#include "executor/block_coverage.h"
#include "tests/executor/laid_out_guest.h"

namespace reprise {
namespace {

class Kernel : public testing::Test, public LaidOutGuest {};

TEST_F(Kernel, AddressesThatLeadNowhereReadAsZero) {
  const KernelPointer word = allocate();
  put(word, uint64_t{42});
  EXPECT_EQ(kernel().read(word), 42);
  EXPECT_EQ(kernel().translate(0xffff888000000000), std::nullopt);
  EXPECT_EQ(kernel().translate(kKernelBase + memory.size()), std::nullopt);
  EXPECT_EQ(kernel().read(0xffff888000000000), 0);
}

TEST_F(Kernel, AListThatNeverReturnsToItsHeadEnds) {
  const KernelPointer head = allocate();
  const KernelPointer entry = allocate();
  append(head, entry + 16);
  EXPECT_THAT(kernel().list(head, 16), testing::ElementsAre(entry));
  put(entry + 16, entry + 16);
  EXPECT_EQ(kernel().list(head, 16).size(), 65536);
}

TEST_F(Kernel, PageTablesThatPointAtThemselvesAreListedOnce) {
  const PhysicalAddress top = physical(layout.init_top_pgt);
  set(top + 8, top.value | 1);
  EXPECT_EQ(kernel().page_tables(top).size(), 3);
}

TEST_F(Kernel, FilesAreFoundInThePageCache) {
  add_file("other", "");
  const KernelPointer page = add_file("daemon", "");
  const KernelPointer inode = kernel().inode_at("/daemon");
  EXPECT_EQ(kernel().file_byte(inode, 5), physical(page + 5));
  EXPECT_EQ(kernel().file_byte(inode, kPageBytes), std::nullopt);
  EXPECT_EQ(kernel().inode_at("/daemo"), 0);
}

TEST_F(Kernel, OnlyTasksWithARoleAreScheduled) {
  add_task(2, 0);
  const KernelPointer service = add_task(3, REPRISE_ROLE_SERVICE);
  const KernelView view = kernel();
  EXPECT_THAT(GuestTask::scheduled(view),
              testing::ElementsAre(testing::Property(&GuestTask::address, service)));
}

class Blocks : public Kernel {
 protected:
  std::string text_at(KernelPointer address) const {
    return std::string(text_of(memory.view(physical(address), 3)));
  }
  bool hit(KernelPointer address) {
    const KernelPointer task = add_task(7, REPRISE_ROLE_SERVICE, {.rip = in_process(address)});
    return blocks.retire({.report = {.stop = REPRISE_STOP_BREAKPOINT, .task = task}}, found);
  }

  KernelView view = kernel();
  BlockCoverage blocks{memory, view};
  std::vector<uint32_t> found;
};

TEST_F(Blocks, ABlockWhoseFirstByteDiffersIsLeftAloneButKeepsItsNumber) {
  const KernelPointer code = add_file("daemon", "abc");
  blocks.plant({"/absent", {0}, "a"});
  blocks.plant({"/daemon", {0, 1, 2}, "aXc"});
  EXPECT_EQ(text_at(code), "\364b\364");
  EXPECT_TRUE(hit(code + 2));
  EXPECT_THAT(found, testing::ElementsAre(3));
}

TEST_F(Blocks, AHitIsReportedOnceAndNoResetBringsItBack) {
  const KernelPointer code = add_file("daemon", "abc");
  blocks.plant({"/daemon", {0, 1}, "ab"});
  EXPECT_TRUE(hit(code + 1));
  EXPECT_TRUE(hit(code + 1));
  EXPECT_THAT(found, testing::ElementsAre(1));
  const uint8_t* after_reset = memory.saved_page(physical(code).value / kPageBytes);
  EXPECT_EQ(text_of({after_reset, 2}), "\364b");
}

TEST_F(Blocks, AProgramsOwnHaltIsNotOurs) {
  const KernelPointer code = add_file("daemon", "a\364\364");
  blocks.plant({"/daemon", {0, 1}, "a\364"});
  EXPECT_FALSE(hit(code + 2));
  EXPECT_FALSE(hit(code + 1));
  EXPECT_THAT(found, testing::ElementsAre(1));
}

TEST_F(Blocks, AModulesBreakpointStopsTheMachineJustAfterIt) {
  const KernelPointer code = add_module("tun", "abc");
  blocks.plant({"tun", {1}, "b"});
  EXPECT_THAT(blocks.loaded_code(), testing::ElementsAre("tun"));
  EXPECT_FALSE(blocks.retire({Stop::Kind::machine_fault, {}, {false, code + 1}}, found));
  EXPECT_TRUE(blocks.retire({Stop::Kind::machine_fault, {}, {false, code + 2}}, found));
  EXPECT_EQ(text_at(code), "abc");
}

}  // namespace
}  // namespace reprise
