#include "report/monitor_view.h"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/log.h"
#include "fuzzer/statistics_files.h"
#include "report/json_files.h"
#include "report/phrases.h"
#include "report/progress.h"

namespace reprise {
namespace {

constexpr int64_t kStaleAfterS = 30;
constexpr size_t kMonitorPoints = 400;
constexpr size_t kGraphRows = 4;

// Select Graphic Rendition parameters.
constexpr std::string_view kPlain;
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "32";
constexpr std::string_view kYellow = "33";
constexpr std::string_view kCyan = "36";

/// A line of the screen, which never grows past its width.
class ScreenLine {
 public:
  explicit ScreenLine(const Screen& screen) : left_(screen.columns), colour_(screen.colour) {}

  /// Cut or padded to `width` columns, unless that is 0.
  ScreenLine& add(std::string_view text, std::string_view style = kPlain, size_t width = 0) {
    const size_t room = width == 0 ? left_ : std::min(width, left_);
    std::string shown;
    size_t columns = 0;
    for (const char c : one_line(text)) {
      if ((c & 0xc0) != 0x80) {
        if (columns == room) break;
        ++columns;
      }
      shown += c;
    }
    text_ += colour_ && !style.empty() ? fmt::format("\033[{}m{}\033[m", style, shown) : shown;
    if (width != 0) text_.append(room - columns, ' ');
    left_ -= width != 0 ? room : columns;
    return *this;
  }

  std::string text() const { return text_.substr(0, text_.find_last_not_of(' ') + 1); }

 private:
  size_t left_;
  bool colour_;
  std::string text_;
};

class MonitorFrame {
 public:
  explicit MonitorFrame(const Screen& screen) : screen_(screen) {}

  void show_one(const RunStatus& status) {
    const RunSummary& run = status.run;
    line()
        .add(status.target.name, kBold)
        .add(fmt::format(" ({})  ", label_word(status.target)), kFaint)
        .add(state_of(status), status.is_running ? kGreen : kYellow)
        .add("  " + status.folder, kFaint);
    line().add(run.not_tested.empty() ? "" : "not tested: " + run.not_tested, kRed);
    figures({"time", duration_text(run.total_seconds), "runs", with_commas(run.total_executions),
             "speed", rate_text(status.executions_per_second) + "/s"});
    figures({"corpus", with_commas(run.corpus_entries), "edges", with_commas(run.edges),
             "last find", last_find(status)});
    figures({"stability", status.stability, "blocks", with_commas(status.blocks), "schedules",
             with_commas(status.interleavings)});
    // On a small screen the findings matter more.
    const size_t rows = screen_.rows >= 22 ? kGraphRows : 1;
    graph(status, "coverage", rows, kGreen, [](const ProgressPoint& point) { return point.edges; });
    graph(status, "runs per second", rows, kCyan,
          [](const ProgressPoint& point) { return point.executions_per_second; });
    line();
    line().add(counted(status.findings.size(), "finding"), kBold);
    for (const FindingFacts& finding : status.findings) add_finding(finding, finding.id);
  }

  void show_many(const std::vector<RunStatus>& runs) {
    size_t width = 6;
    for (const RunStatus& status : runs)
      width = std::max(width, std::min<size_t>(status.target.name.size(), 28));
    line().add(fmt::format("{:<{}}  {:<11}{:<8}{:>12}{:>8}{:>8}{:>9}{:>9}  {:<17}{}", "target",
                           width, "label", "state", "runs", "per s", "corpus", "coverage",
                           "findings", "last find", "folder"),
               kFaint);
    uint64_t executions = 0;
    double speed = 0;
    size_t findings = 0;
    for (const RunStatus& status : runs) {
      const double rate = status.is_running ? status.executions_per_second : 0;
      line()
          .add(status.target.name, kBold, width)
          .add("  ")
          .add(label_word(status.target), kFaint, 11)
          .add(state_of(status), status.is_running ? kGreen : kYellow, 8)
          .add(fmt::format("{:>12}{:>8}{:>8}{:>9}", with_commas(status.run.total_executions),
                           rate_text(rate), with_commas(status.run.corpus_entries),
                           with_commas(status.run.edges + status.blocks)))
          .add(fmt::format("{:>9}  ", status.findings.size()),
               status.findings.empty() ? kPlain : kRed)
          .add(last_find(status), kPlain, 17)
          .add(status.folder, kFaint);
      executions += status.run.total_executions;
      speed += rate;
      findings += status.findings.size();
    }
    line().add(fmt::format("{:<{}}{:>12}{:>8}{:>26}", "total", width + 21, with_commas(executions),
                           rate_text(speed), findings),
               kBold);
    if (findings > 0) line();
    for (const RunStatus& status : runs) {
      for (const FindingFacts& finding : status.findings) add_finding(finding, status.target.name);
    }
  }

  std::vector<std::string> lines() && {
    if (lines_.size() > screen_.rows && screen_.rows > 0) {
      const size_t hidden = lines_.size() - screen_.rows + 1;
      lines_.erase(lines_.end() - hidden, lines_.end());
      line().add(fmt::format("({} more lines)", hidden), kFaint);
    }
    std::vector<std::string> texts;
    texts.reserve(lines_.size());
    for (const ScreenLine& each : lines_) texts.push_back(each.text());
    return texts;
  }

 private:
  ScreenLine& line() { return lines_.emplace_back(screen_); }

  static const char* state_of(const RunStatus& status) {
    return status.is_running ? "running" : "stopped";
  }
  static std::string last_find(const RunStatus& status) {
    return status.seconds_since_find ? duration_text(*status.seconds_since_find) + " ago"
                                     : "none yet";
  }

  /// Names and values in turn.
  void figures(const std::vector<std::string>& words) {
    ScreenLine& row = line();
    for (size_t i = 0; i + 1 < words.size(); i += 2)
      row.add(words[i], kFaint, 10).add(words[i + 1], kBold, 16);
  }

  void graph(const RunStatus& status, std::string_view title, size_t rows, std::string_view style,
             const std::function<double(const ProgressPoint&)>& value_of) {
    constexpr std::string_view kEighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::vector<ProgressPoint>& points = status.progress;
    if (points.size() < 2) return;
    std::vector<double> columns(std::min<size_t>(screen_.columns, 120));
    auto point = points.begin() + 1;
    for (size_t i = 0; i < columns.size(); ++i) {
      while (point + 1 != points.end() &&
             point->seconds * columns.size() < (i + 1) * points.back().seconds)
        ++point;
      columns[i] = value_of(*point);
    }
    const double most = std::max(1.0, *std::ranges::max_element(columns));
    line();
    line().add(fmt::format("{}, up to {}", title, with_commas(most)), kFaint);
    for (size_t row = rows; row-- > 0;) {
      std::string bars;
      for (const double value : columns) {
        bars += kEighths[std::clamp<int64_t>(8 * rows * value / most - 8.0 * row, 0, 8)];
      }
      line().add(bars, style);
    }
  }

  void add_finding(const FindingFacts& finding, const std::string& name) {
    const std::string& severity = finding.classification.severity;
    line()
        .add(severity, severity <= "P1" ? kRed : kYellow, 3)
        .add(name, kFaint, 20)
        .add(" " + finding.summary);
  }

  const Screen& screen_;
  std::vector<ScreenLine> lines_;
};

}  // namespace

RunStatus read_run_status(const fs::path& folder, int64_t now) {
  const auto statistics = FuzzerStats::in_folder(folder);
  const std::optional<RunRecord> record = record_of_last_run(folder);
  const auto pid = static_cast<pid_t>(statistics.number("fuzzer_pid"));
  const auto updated = static_cast<int64_t>(statistics.number("last_update"));
  // Signal 0 only asks. A run on another host, in a shared folder, shows by its updates alone.
  const bool has_ended = statistics.text("finished").empty()
                             ? pid <= 0 || (::kill(pid, 0) != 0 && errno == ESRCH)
                             : statistics.number("finished") != 0;
  RunStatus status{
      .folder = folder,
      .target = record ? record->target : unrecorded_target(folder),
      .run = summarise_run(folder, record ? &*record : nullptr),
      .is_running = !has_ended && now - updated < kStaleAfterS,
      .executions_per_second = std::strtod(statistics.text("execs_ps_last_min").c_str(), nullptr),
      .blocks = statistics.number("blocks_found"),
      .interleavings = statistics.number("interleavings"),
      .stability = statistics.text("stability"),
      .progress = read_progress(folder, kMonitorPoints)};
  if (const uint64_t found = statistics.number("last_find"); found != 0) {
    status.seconds_since_find = now - std::min<uint64_t>(now, found);
  }
  for (const fs::path& finding : finding_folders(folder))
    status.findings.push_back(read_finding_headline(finding));
  std::ranges::sort(status.findings, {}, [](const FindingFacts& finding) {
    return std::tie(finding.classification.severity, finding.id);
  });
  return status;
}

std::vector<std::string> monitor_lines(const std::vector<RunStatus>& runs, const Screen& screen) {
  MonitorFrame frame(screen);
  if (runs.size() == 1) {
    frame.show_one(runs[0]);
  } else {
    frame.show_many(runs);
  }
  return std::move(frame).lines();
}

}  // namespace reprise
