#include "hypervisor/kvm/cpu_profile.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace reprise {
namespace {

TEST(CpuProfile, NamesWhatAHostLacks) {
  const CpuProfile profile = standard_cpu_profile();
  CpuProfile host = profile;
  EXPECT_THAT(missing_features(profile, host), testing::IsEmpty());
  std::ranges::find(host, 7U, &CpuidLeaf::function)->ebx &= ~(1U << 5);
  EXPECT_THAT(missing_features(profile, host), testing::ElementsAre("avx2"));
}

}  // namespace
}  // namespace reprise
