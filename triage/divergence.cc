#include "triage/divergence.h"

#include <set>

#include "base/log.h"
#include "base/text.h"
#include "binary/instructions.h"
#include "triage/event_places.h"
#include "triage/stored_finding.h"

namespace reprise {
namespace {

constexpr size_t kMaxQuotedOutput = 120;

/// `process` is the one that ran just before, in both runs.
std::string describe_event(const std::vector<Event>& events, size_t index, const TaskState* process,
                           const EventPlaces& places) {
  if (index >= events.size()) return "has no more events";
  const uint64_t site = events[index].site;
  const uint64_t value = events[index].value;
  const std::string where = is_code_site(site)
                                ? "in " + describe_briefly(places.frame_at(process, site))
                                : describe_site(site);
  switch (events[index].kind) {
    case REPRISE_EVENT_TASK:
      return fmt::format("changes to task {} at {} ns", REPRISE_TASK_TID(site), value);
    case REPRISE_EVENT_TRIGGER:
      return fmt::format("fires trigger {} {}", value, where);
    case REPRISE_EVENT_SLICE:
      return "uses up a time slice";
    case REPRISE_EVENT_SPAWN:
      return fmt::format("starts task {}", value);
    case REPRISE_EVENT_WAKE:
      return fmt::format("wakes task {}", value);
    case REPRISE_EVENT_READ:
      return fmt::format("reads {:#x} {}", value, where);
    case REPRISE_EVENT_WRITE:
      return fmt::format("writes {:#x} {}", value, where);
    default:
      return "is " + where;
  }
}

std::string event_difference(const Outcome& recorded, const Outcome& replayed,
                             Symbolizer& symbolizer) {
  const auto same = [](const Event& a, const Event& b) {
    return a.kind == b.kind && a.site == b.site && a.value == b.value;
  };
  const size_t index =
      std::ranges::mismatch(recorded.events, replayed.events, same).in1 - recorded.events.begin();
  if (index == recorded.events.size() && index == replayed.events.size()) return "";

  const EventPlaces places(replayed, symbolizer);
  const EventPlaces recorded_places(recorded, symbolizer);
  std::string task;
  const TaskState* process = nullptr;
  for (size_t i = index; i-- > 0 && task.empty();) {
    if (replayed.events[i].kind != REPRISE_EVENT_TASK) continue;
    const uint32_t pid = REPRISE_TASK_PID(replayed.events[i].site);
    process = places.process_at(pid, index);
    task = ", in " + (process ? places : recorded_places).task_at(i);
    if (process == nullptr) process = recorded_places.process_at(pid, index);
  }
  return fmt::format("event {}{}: the recording {}, but the replay {}", index, task,
                     describe_event(recorded.events, index, process, places),
                     describe_event(replayed.events, index, process, places));
}

std::string output_difference(std::string_view recorded, std::string_view replayed) {
  const std::vector<std::string_view> before = split_lines(recorded);
  const std::vector<std::string_view> after = split_lines(replayed);
  const size_t index = std::ranges::mismatch(before, after).in1 - before.begin();
  const auto quote = [index](const std::vector<std::string_view>& lines) {
    if (index >= lines.size()) return std::string("nothing");
    return fmt::format("\"{}\"", lines[index].substr(0, kMaxQuotedOutput));
  };
  return fmt::format("line {} of the output: the recording has {}, but the replay has {}",
                     index + 1, quote(before), quote(after));
}

}  // namespace

std::string first_difference(const Outcome& recorded, const Outcome& replayed,
                             Symbolizer& symbolizer) {
  if (const std::string event = event_difference(recorded, replayed, symbolizer); !event.empty()) {
    return printable(event);
  }
  if (recorded.output != replayed.output) {
    return printable(output_difference(recorded.output, replayed.output));
  }
  if (recorded.virtual_ns != replayed.virtual_ns) {
    return fmt::format("the end: the recording takes {} ns of virtual time, but the replay {} ns",
                       recorded.virtual_ns, replayed.virtual_ns);
  }
  if (recorded.features != replayed.features) return "the end: the coverage counts differ";
  return "the end: events, output, time and coverage agree, but the final state does not";
}

std::vector<std::string> hardware_random_users(const fs::path& sysroot, Symbolizer& symbolizer) {
  std::set<std::string> users;
  for (const auto& entry : fs::recursive_directory_iterator(sysroot)) {
    if (entry.is_symlink() || !entry.is_regular_file()) continue;
    const std::string path = "/" / entry.path().lexically_relative(sysroot);
    Module* module = symbolizer.module(path);
    if (module == nullptr) continue;
    const std::vector<HardwareRandomUse> uses = find_hardware_random(module->elf());
    if (uses.empty()) continue;
    const Frame& place = module->frames_at(uses[0].address).back();
    users.insert(printable(
        fmt::format("{} has {} in {}{}", path, uses[0].mnemonic, describe_briefly(place),
                    uses.size() > 1 ? fmt::format(", and {} more", uses.size() - 1) : "")));
  }
  return {users.begin(), users.end()};
}

void warn_of_differing_runs(std::string_view name, const Testcase* testcase, Executor& executor,
                            const fs::path& sysroot, Symbolizer& symbolizer) {
  constexpr int kMostTries = 8;
  log_warning("runs of {} differ, so findings may not replay", printable(name));
  if (testcase != nullptr) {
    const Outcome first = executor.run(*testcase, kRecordingOptions);
    for (int i = 0; i < kMostTries; ++i) {
      const Outcome next = executor.run(*testcase, kRecordingOptions);
      if (next.digest == first.digest) continue;
      log_info("first difference: {}", first_difference(first, next, symbolizer));
      break;
    }
  }
  const std::vector<std::string> users = hardware_random_users(sysroot, symbolizer);
  for (const std::string& user : users)
    log_info("possible cause, if it runs without asking CPUID: {}", user);
  if (users.empty())
    log_info("no program has RDRAND or RDSEED; `reprise doctor --full` checks this host");
}

}  // namespace reprise
