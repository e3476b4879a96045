#include "report/json_files.h"

#include "base/error.h"
#include "base/log.h"
#include "base/user_file.h"
#include "report/json_fields.h"

namespace reprise {
namespace {

/// Adding a field does not raise it.
constexpr uint64_t kStoredJsonVersion = 1;

void write_json(const fs::path& file, const StoredJson& json) {
  write_file(file, bytes_of(json.dump(2, ' ', false, StoredJson::error_handler_t::replace) + "\n"));
}

void write_versioned(const fs::path& file, std::string_view format, const StoredJson& fields) {
  StoredJson json = {{"format", format}, {"version", kStoredJsonVersion}};
  json.update(fields);
  write_json(file, json);
}

/// Copying a value recurses, so a file must not choose its depth.
StoredJson parse_shallow_json(const fs::path& file) {
  constexpr int kDeepestJson = 32;
  return StoredJson::parse(read_user_text(file, {"a report", 256}),
                           [](int depth, auto, auto&) { return depth < kDeepestJson; });
}

template <typename Struct>
std::optional<Struct> read_versioned(const fs::path& file, std::string_view format) {
  if (!fs::exists(file)) return std::nullopt;
  try {
    const StoredJson json = parse_shallow_json(file);
    if (json.value("format", "") != format) {
      throw UsageError(fmt::format("{}: not a {} file", file.string(), format));
    }
    if (json.at("version").get<uint64_t>() > kStoredJsonVersion) {
      throw UsageError(file.string() + ": written by a newer version of Reprise; upgrade");
    }
    return json.get<Struct>();
  } catch (const StoredJson::exception& error) {
    throw UsageError(
        fmt::format("{}: damaged; mend or delete it ({})", file.string(), printable(error.what())));
  }
}

}  // namespace

void write_report_json(const fs::path& file, const Report& report) {
  write_versioned(file, "reprise-report", report);
}

std::optional<Report> read_report_json(const fs::path& file) {
  return read_versioned<Report>(file, "reprise-report");
}

void write_run_record(const fs::path& folder, const RunRecord& record) {
  write_versioned(folder / "run.json", "reprise-run", record);
}

std::optional<RunRecord> read_run_record(const fs::path& folder) {
  return read_versioned<RunRecord>(folder / "run.json", "reprise-run");
}

void write_examination(const fs::path& folder, const Examination& examination) {
  write_versioned(folder / "analysis.json", "reprise-analysis", examination);
  const fs::path file = folder / "finding.json";
  try {
    StoredJson json = parse_shallow_json(file);
    json["category"] = examination.classification.category;
    json["severity"] = examination.classification.severity;
    json["cwe"] = examination.classification.cwe;
    json["fingerprint"] = examination.fingerprint.text;
    json["replay"] = examination.replay;
    write_json(file, json);
  } catch (const StoredJson::exception&) {
    throw UsageError(fmt::format("{}: damaged; `reprise minimize {}` writes it anew", file.string(),
                                 folder.string()));
  }
}

std::optional<Examination> read_examination(const fs::path& folder) {
  return read_versioned<Examination>(folder / "analysis.json", "reprise-analysis");
}

FindingFacts read_finding_headline(const fs::path& folder) {
  FindingFacts facts;
  try {
    parse_shallow_json(folder / "finding.json").get_to(facts);
  } catch (const std::exception&) {
    facts.summary = "(unreadable)";
  }
  facts.id = folder.filename();
  return facts;
}

void write_kept_finding(const fs::path& folder, const KeptFinding& finding) {
  write_file(folder / "input", finding.input);
  write_versioned(folder / "regression.json", "reprise-regression", finding);
}

std::optional<KeptFinding> read_kept_finding(const fs::path& folder) {
  auto finding = read_versioned<KeptFinding>(folder / "regression.json", "reprise-regression");
  if (finding) {
    finding->id = folder.filename();
    finding->input = read_user_file(folder / "input", {"an input", REPRISE_MAX_INPUT_BYTES >> 20});
  }
  return finding;
}

}  // namespace reprise
