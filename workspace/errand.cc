#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/log.h"
#include "executor/engine.h"
#include "guest_images/debian/packages.h"
#include "workspace/findings.h"
#include "workspace/session.h"

namespace reprise {
namespace {

uint64_t parse_virtual_time(const std::string& text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}};
  constexpr double kGreatestNs = 1e18;
  if (text.empty() || text == "end") return UINT64_MAX;
  double number = -1;
  const char* unit = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  for (const auto& [name, ns] : kUnits) {
    if (name == unit && number >= 0) return std::llround(std::min(number * ns, kGreatestNs));
  }
  throw UsageError(
      fmt::format("--at takes a time such as 1.5ms or 2s, or `end`, not `{}`", printable(text)));
}

}  // namespace

int run_in_guest(const ReplayRequest& request, const std::function<void(std::string_view)>& show) {
  if (request.exec.empty()) throw UsageError("--at needs --exec COMMAND");
  if (request.json || request.repeat != 1 || !request.trace.empty() || !request.gdb.empty()) {
    throw UsageError("--exec goes with none of --json, --repeat, --trace and --gdb");
  }
  const uint64_t at_ns = parse_virtual_time(request.at);
  const StoredFinding finding(request.finding);
  const uint64_t end_ns = finding.recorded().run.virtual_ns;
  if (at_ns > end_ns) log_info("the run ends at {:.3f} ms", static_cast<double>(end_ns) / 1e6);

  // Most guests hold nothing but the target, not even a shell.
  ImageTree tools;
  add_packages(tools, {"busybox-static"});
  Session session(finding.snapshot_file(), request.accel);
  const ErrandResult result =
      session.engine().run_errand(finding.testcase(), std::min(at_ns, end_ns),
                                  request.exec + '\0' + std::string(tools.text_at("/bin/busybox")));
  show(result.output);
  if (result.exit_code) return *result.exit_code;
  if (result.has_begun) {
    throw HostError(
        "the command did not end: it may compute for 10 s and wait for 10 minutes of virtual time, "
        "and print 16 MiB");
  }
  throw UsageError(
      "the guest could start no command at that time. If its kernel had failed, name an earlier "
      "one; if an older Reprise made the snapshot, find the fault again with this one");
}

}  // namespace reprise
