#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/triage/failing_runs.h"
#include "triage/fault_identity.h"

namespace reprise {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

Diagnosis diagnosed(const Outcome& outcome) { return diagnose(outcome, own_symbolizer()); }

std::string signature_of(TaskState task, int signal = SIGSEGV) {
  return diagnosed(killed_by(signal, std::move(task))).signature;
}

TaskState two_bugs(bool first) {
  if (first) return reprise_own_state();
  return reprise_own_state();
}

TaskState by_another_path() { return two_bugs(true); }
TaskState fatal_error() { return reprise_own_state(); }

TaskState descend(int depth, bool odd);
TaskState ascend(int depth, bool odd) {
  return depth == 0 ? reprise_own_state() : descend(depth, odd);
}
TaskState descend(int depth, bool odd) {
  return odd && depth == 1 ? reprise_own_state() : ascend(depth - 1, odd);
}

TEST(Diagnosis, AFaultIsItsKindAndItsLine) {
  EXPECT_EQ(signature_of(two_bugs(true)), signature_of(by_another_path()));
  EXPECT_NE(signature_of(two_bugs(true)), signature_of(two_bugs(false)));
  EXPECT_NE(signature_of(two_bugs(true)), signature_of(two_bugs(true), SIGFPE));
  EXPECT_EQ(diagnosed(killed_by(SIGSEGV, two_bugs(true))).stack.at(0).function,
            "reprise::two_bugs");
}

TEST(Diagnosis, CallersOfAFailureHelperStayApart) {
  const std::string first = signature_of(fatal_error(), SIGABRT);
  const std::string second = signature_of(fatal_error(), SIGABRT);
  EXPECT_NE(first, second);
}

TEST(Diagnosis, AStackOverflowIsOneFaultWhereverItStrikes) {
  const auto overflow = [](int depth, bool odd) {
    Outcome outcome = killed_by(SIGSEGV, descend(depth, odd));
    outcome.fault_address = outcome.tasks[0].registers[kRsp] - 8;
    return diagnosed(outcome);
  };
  EXPECT_EQ(overflow(200, true).kind, "stack-overflow");
  EXPECT_EQ(overflow(200, true).signature, overflow(300, false).signature);
}

TEST(Diagnosis, ADataRaceIsItsTwoPlacesInEitherOrder) {
  const auto race = [](std::string_view later, std::string_view earlier) {
    const std::string report = fmt::format(
        "WARNING: DATA RACE\nWrite at 0xc0 by goroutine 7:\n  main.{0}()\n      /{0}.go:6 +0x30\n\n"
        "Previous read at 0xc0 by main goroutine:\n  main.{1}()\n      /{1}.go:6 +0xa5\n\n",
        later, earlier);
    return diagnosed(
        {.verdict = Verdict::crash, .cause = Cause::exit, .code = 66, .output = report});
  };
  EXPECT_EQ(race("a", "b").signature, race("b", "a").signature);
  EXPECT_NE(race("a", "b").signature, race("a", "c").signature);
  const Diagnosis diagnosis = race("a", "b");
  ASSERT_EQ(diagnosis.tasks.size(), 2);
  EXPECT_EQ(diagnosis.tasks[1].name, "previous read by main goroutine");
  EXPECT_EQ(diagnosis.tasks[1].stack.at(0).function, "main.b");
}

TEST(Diagnosis, AGoogleTestFailureIsItsFirstCheck) {
  const std::string output =
      "[ RUN      ] Queue.Fills\n[       OK ] Queue.Fills (0 ms)\n[ RUN      ] Queue.Drains\n"
      "/src/queue_test.cc:31: Failure\nValue of: empty()\n  Actual: false\n"
      "/src/queue_test.cc:32: Failure\nlater\n[  FAILED  ] Queue.Drains (1 ms)\n"
      "[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Queue.Drains\n";
  EXPECT_EQ(
      diagnosed({.verdict = Verdict::crash, .cause = Cause::exit, .code = 1, .output = output})
          .summary,
      "test-failure in Queue.Drains at queue_test.cc:31: Value of: empty() Actual: false");
}

TEST(Diagnosis, ADeadlockIsTheSetOfPlacesInItsCycle) {
  const auto deadlock = [](std::vector<TaskState> tasks) {
    return diagnosed({.verdict = Verdict::deadlock,
                      .cause = Cause::deadlock,
                      .code = 2,
                      .tasks = std::move(tasks)});
  };
  const TaskState a = two_bugs(true);
  const TaskState b = two_bugs(false);
  const TaskState bystander = reprise_own_state();
  EXPECT_EQ(deadlock({a, b}).signature, deadlock({b, a, bystander}).signature);
  EXPECT_NE(deadlock({a, b}).signature, deadlock({a, bystander}).signature);
  EXPECT_EQ(deadlock({b, a, bystander}).tasks.size(), 3);
}

TaskState step_one() { return reprise_own_state(); }
TaskState step_two() { return reprise_own_state(); }

/// A hang in this function, which ends in one of the two that it calls.
Outcome spin(bool in_first) {
  const uint64_t own_site = [] {
    return reinterpret_cast<uint64_t>(__builtin_return_address(0));
  }();
  Outcome outcome{.verdict = Verdict::hang, .cause = Cause::busy_budget};
  if (in_first) outcome.tasks = {step_one()};
  if (!in_first) outcome.tasks = {step_two()};
  outcome.events.push_back({outcome.tasks[0].tid, REPRISE_EVENT_TASK});
  outcome.events.resize(100, {own_site, REPRISE_EVENT_EDGE});
  return outcome;
}

TEST(FailingRun, AHangIsItsLoopNotItsInnermostFrame) {
  ScriptedExecutor executor([](const Testcase&) { return spin(true); });
  const Testcase testcase;
  const Outcome first = spin(true);
  const Outcome second = spin(false);
  const Outcome elsewhere{
      .verdict = Verdict::hang, .cause = Cause::busy_budget, .tasks = {two_bugs(true)}};
  const FaultIdentity loop = FailingRun(testcase, first, executor, own_symbolizer()).identity();
  EXPECT_THAT(loop.signature, HasSubstr("spin"));
  EXPECT_TRUE(FailingRun(testcase, first, executor, own_symbolizer()).plainly_shows(loop));
  EXPECT_TRUE(FailingRun(testcase, second, executor, own_symbolizer()).shows(loop));
  EXPECT_FALSE(FailingRun(testcase, elsewhere, executor, own_symbolizer()).shows(loop));
}

TEST(Diagnosis, TakesTheKindFromWhatWasPrinted) {
  const auto kind = [](const char* output) {
    return diagnosed(killed_by(SIGABRT, two_bugs(true), output)).kind;
  };
  EXPECT_EQ(kind("==9==ERROR: AddressSanitizer: attempting double-free on 0x60 in thread T0:\n"
                 "SUMMARY: AddressSanitizer: double-free (/x+0x1) \n"),
            "double-free");
  EXPECT_EQ(kind("a.c:3:9: runtime error: shift exponent 40 is too large for 32-bit type 'int'\n"
                 "SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior a.c:3:9\n"),
            "invalid-shift");
  EXPECT_EQ(kind("x: a.c:4: int f(int): Assertion `n > 0' failed.\n"), "assertion-failure");
  EXPECT_EQ(kind("terminate called after throwing an instance of 'E'\n  what():  no\n"),
            "uncaught-exception");
  EXPECT_EQ(kind("a.c: runtime error: only the target's own words\n"), "abort");
}

Diagnosis exited_after(const char* output) {
  return diagnosed({.verdict = Verdict::crash, .cause = Cause::exit, .code = 2, .output = output});
}

TEST(Diagnosis, ReadsAGoPanic) {
  const Diagnosis panic = exited_after(
      "panic: runtime error: index out of range [5] with length 3\n\ngoroutine 6 [running]:\n"
      "runtime.goPanicIndex(0x5)\n\t/go/src/runtime/panic.go:113 +0x7f\n"
      "main.(*Store).get(0xc0, 0x5)\n\t/src/store.go:12 +0x1d\nmain.main()\n\t/src/main.go:9 "
      "+0x25\n");
  EXPECT_THAT(panic.summary, StartsWith("go-panic in main.(*Store).get at store.go:12"));
  EXPECT_EQ(panic.stack.size(), 2);
}

TEST(Diagnosis, ReadsAPythonTraceback) {
  const Diagnosis traceback = exited_after(
      "Traceback (most recent call last):\n  File \"/srv/app.py\", line 40, in <module>\n"
      "    handle(x)\n  File \"/srv/app.py\", line 31, in handle\n    pets[x]\nKeyError: 'a'\n");
  EXPECT_EQ(traceback.summary, "KeyError in handle at app.py:31: KeyError: 'a'");
}

TEST(Diagnosis, ReadsTheKernelsOwnTrace) {
  const Diagnosis oops = diagnosed(
      {.verdict = Verdict::crash,
       .cause = Cause::kernel_panic,
       .output = "[    1.5] BUG: kernel NULL pointer dereference, address: 0000000000000008\n"
                 "[    1.5] RIP: 0010:demo_ioctl.cold+0x12/0x40 [demo]\n[    1.5] Call Trace:\n"
                 "[    1.5]  <TASK>\n[    1.5]  ? __die_body+0x1a/0x60\n"
                 "[    1.5]  __x64_sys_ioctl+0x90/0xd0\n[    1.5] RIP: 0033:0x7ffff7ec\n"
                 "[    1.5]  </TASK>\n[    1.5] Kernel panic - not syncing: Fatal exception\n"});
  EXPECT_THAT(oops.summary, StartsWith("kernel-oops in demo_ioctl: BUG: kernel NULL"));
  ASSERT_EQ(oops.stack.size(), 2);
  EXPECT_EQ(oops.stack[0].module, "demo");
  EXPECT_EQ(oops.stack[1].function, "__x64_sys_ioctl");
}

TEST(Diagnosis, ReportedFailuresDifferByTheirFirstLine) {
  const auto reported = [](const char* message) {
    return diagnosed({.verdict = Verdict::crash, .cause = Cause::reported, .message = message});
  };
  EXPECT_EQ(reported("GET /a answered 500\none").signature,
            reported("GET /a answered 500\ntwo").signature);
  EXPECT_NE(reported("GET /a answered 500").signature, reported("GET /b answered 500").signature);
  EXPECT_EQ(reported("\x1b[2J").summary, "reported-failure: \\x1b[2J");
}

}  // namespace
}  // namespace reprise
