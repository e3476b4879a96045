#include "triage/fault_identity.h"

#include <algorithm>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "triage/fault_site.h"

namespace reprise {
namespace {

/// About what a trace has room for.
constexpr uint64_t kTracedLoopNs = 20'000'000;

/// The code sites that task `tid` passed in the last quarter of `events`.
std::set<uint64_t> sites_near_end(const std::vector<Event>& events, uint32_t tid) {
  std::set<uint64_t> sites;
  uint32_t running = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    const Event& event = events[i];
    if (event.kind == REPRISE_EVENT_TASK) running = REPRISE_TASK_THREAD(event.site);
    const bool in_code = event.kind == REPRISE_EVENT_EDGE || reprise_uses_object(event.kind);
    if (running == tid && in_code && i >= events.size() / 4 * 3) {
      sites.insert(event.site);
    }
  }
  return sites;
}

bool loop_has(const FaultIdentity& fault, const std::string& place) {
  return std::ranges::find(fault.loop, place) != fault.loop.end();
}

}  // namespace

std::string summary_of(const Diagnosis& diagnosis, const FaultIdentity& fault) {
  if (!fault.cause.empty())
    return fmt::format("{} (cause: {})", diagnosis.summary, printable(fault.cause));
  if (fault.loop.empty()) return diagnosis.summary;
  return printable(fmt::format("{} in {}", diagnosis.kind, text_after(fault.signature, "|")));
}

FailingRun::FailingRun(const Testcase& testcase, const Outcome& outcome, Executor& executor,
                       Symbolizer& symbolizer)
    : testcase_(testcase),
      outcome_(outcome),
      executor_(executor),
      symbolizer_(symbolizer),
      diagnosis_(diagnose(outcome, symbolizer)) {}

bool FailingRun::plainly_shows(const FaultIdentity& fault) const {
  if (fault.loop.empty()) return fault.signature == diagnosis_.signature;
  return outcome_.cause == Cause::busy_budget &&
         std::ranges::any_of(diagnosis_.stack, [&](const Frame& frame) {
           return loop_has(fault, describe_briefly(frame));
         });
}

bool FailingRun::shows(const FaultIdentity& fault) {
  if (plainly_shows(fault)) return true;
  return !fault.loop.empty() && std::ranges::any_of(identity().loop, [&](const std::string& place) {
    return loop_has(fault, place);
  });
}

const FaultIdentity& FailingRun::identity() {
  if (!identity_) {
    const bool loops = outcome_.cause == Cause::busy_budget && !outcome_.tasks.empty();
    identity_ = loops ? identify_loop() : FaultIdentity{diagnosis_.signature};
  }
  return *identity_;
}

FaultIdentity FailingRun::identify_loop() {
  const TaskState& task = outcome_.tasks[0];
  const AddressSpace space = address_space(task);
  const Outcome traced = executor_.run(
      testcase_,
      {.events = EventDetail::trace, .busy_limit_ns = std::min(outcome_.busy_ns, kTracedLoopNs)});
  std::vector<Stack> active;
  for (const uint64_t site : sites_near_end(traced.events, task.tid)) {
    active.push_back(symbolizer_.frames_at(space, site - 1));
  }

  const Stack own = own_frames(diagnosis_.stack);
  for (auto candidate = own.rbegin(); candidate != own.rend(); ++candidate) {
    if (candidate->function.empty()) continue;
    // A function that the loop is merely inlined into has one active line: that of the call.
    std::set<std::string> places;
    bool executes = false;
    for (const Stack& frames : active) {
      const auto frame = std::ranges::find(frames, candidate->function, &Frame::function);
      if (frame == frames.end() || (frame->line == 0 && !frame->file.empty())) continue;
      places.insert(describe_briefly(*frame));
      executes = executes || frame == frames.begin();
    }
    if (!executes && places.size() < 2) continue;
    std::string signature = diagnosis_.kind + "|" + *places.begin();
    places.insert(describe_briefly(*candidate));
    return {std::move(signature), {places.begin(), places.end()}};
  }
  return {diagnosis_.signature};
}

}  // namespace reprise
