#include "binary/symbolizer.h"

#include <gmock/gmock.h>

#include <csignal>

#include "base/rng.h"
#include "binary/demangle.h"
#include "tests/binary/own_state.h"

namespace reprise {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::Field;

Stack unwind_own(const TaskState& task) {
  static Symbolizer symbolizer("/");
  AddressSpace space;
  for (const MappedFile& file : task.mappings) {
    space.push_back({file.start, file.end, file.offset, file.path});
  }
  return symbolizer.unwind(space, task.registers, task.stack);
}

constexpr uint32_t kInnerLine = __LINE__ + 1;
[[gnu::always_inline]] inline TaskState inner() { return reprise_own_state(); }
[[gnu::noinline]] TaskState outer() { return inner(); }

TEST(Symbolizer, NamesInlinedFramesWithTheirLines) {
  const Stack stack = unwind_own(outer());
  ASSERT_GT(stack.size(), 4);
  EXPECT_THAT(stack[1].function, EndsWith("inner"));
  EXPECT_THAT(stack[1].file, EndsWith("tests/binary/symbolizer_test.cc"));
  EXPECT_EQ(stack[1].line, kInnerLine);
  EXPECT_TRUE(stack[1].inlined);
  EXPECT_EQ(stack[2].function, "reprise::outer");
  EXPECT_EQ(stack[2].line, kInnerLine + 1);
  EXPECT_EQ(stack.back().function, "_start");
}

TEST(Symbolizer, UnwindsThroughASignalHandler) {
  static TaskState task;
  const auto previous = std::signal(SIGUSR1, [](int) { task = reprise_own_state(); });
  std::raise(SIGUSR1);
  std::signal(SIGUSR1, previous);
  EXPECT_THAT(unwind_own(task), Contains(Field(&Frame::function, "main")));
}

TEST(Symbolizer, FindsTheCallerOfANullFunctionPointer) {
  TaskState task = outer();
  const ByteView return_address = object_bytes(task.registers[kRip]);
  task.stack.insert(task.stack.begin(), return_address.begin(), return_address.end());
  task.registers[kRsp] -= 8;
  task.registers[kRip] = 0;
  const Stack stack = unwind_own(task);
  EXPECT_EQ(describe(stack.at(0)), "0x0");
  EXPECT_EQ(stack.at(3).function, "reprise::outer");
}

TEST(Symbolizer, EndsOnAStackOfGarbage) {
  TaskState task = outer();
  Rng rng(2);
  for (int round = 0; round < 200; ++round) {
    for (size_t at = 0; at + 8 <= task.stack.size(); at += 8) {
      const MappedFile& file = task.mappings[0];
      const uint64_t word = rng.one_in(2) ? rng.between(file.start, file.end)
                                          : task.registers[kRsp] + rng.below(256) * 8;
      store(&task.stack[at], word);
    }
    EXPECT_EQ(unwind_own(task).at(0).function, "reprise_own_state");
  }
}

TEST(Symbolizer, LeavesAMissingModuleUnnamed) {
  Symbolizer symbolizer("/");
  const Stack frames = symbolizer.frames_at({{0x1000, 0x2000, 0x500, "/no/such.so"}}, 0x1010);
  EXPECT_EQ(describe(frames.at(0)), "such.so+0x510");
}

TEST(FunctionName, KeepsOnlyTheQualifiedName) {
  EXPECT_EQ(function_name("_ZNKSt6vectorIiSaIiEE2atEm"), "std::vector::at");
  EXPECT_EQ(function_name("_Z3maxIiET_S0_S0_"), "max");
  EXPECT_EQ(function_name("_ZN12_GLOBAL__N_15Store3getB5cxx11Ev"), "Store::get");
  EXPECT_EQ(function_name("_ZN1AltERKS_"), "A::operator<");
  EXPECT_EQ(function_name("_ZlsIiER1AS1_T_"), "operator<<");
  EXPECT_EQ(function_name("_ZdaPv"), "operator delete[]");
  EXPECT_EQ(function_name("_ZZ4mainENK3$_0clEv"), "main::$_0::operator()");
  EXPECT_EQ(function_name("parse.part.0"), "parse");
  EXPECT_EQ(function_name("net/http.(*conn).serve"), "net/http.(*conn).serve");
}

TEST(FunctionName, IsTheSameForBothOfRustsSchemes) {
  const std::tuple<std::string, std::string, std::string> functions[] = {
      {"app::Store::get", "_ZN3app14Store$LT$T$GT$3get17h0123456789abcdefE",
       "_RNvMCs1234_3appINtB2_5StorehE3get"},
      {"app::serve::{closure}",
       "_ZN3app5serve28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.123",
       "_RNCINvCs1234_3app5serveFEhEs_0.llvm.123"},
      {"<app::Id as core::fmt::Debug>::fmt",
       "_ZN53_$LT$app..Id$LT$T$GT$$u20$as$u20$core..fmt..Debug$GT$3fmt17h0123456789abcdefE",
       "_RNvXCs1234_3appINtB2_2IdhENtNtCs5678_4core3fmt5Debug3fmt"}};
  for (const auto& [name, legacy, v0] : functions) {
    EXPECT_EQ(function_name(legacy), name);
    EXPECT_EQ(function_name(v0), name);
  }
}

TEST(FunctionName, LeavesWhatOnlyLooksLikeRust) {
  EXPECT_EQ(function_name("_ZN3app5countE"), "app::count");
  for (const std::string symbol : {"_Reset", "_R", "_ZN", "_ZN99app", "_ZN3app17h0123"}) {
    EXPECT_EQ(function_name(symbol), symbol);
  }
}

}  // namespace
}  // namespace reprise
