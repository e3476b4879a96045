#include "base/error.h"
#include "base/exit_codes.h"
#include "base/log.h"
#include "fuzzer/mutators/conversation_model.h"
#include "workspace/inputs.h"
#include "workspace/session.h"

namespace reprise {
namespace {

/// Runs input files on the target.
class CorpusReader {
 public:
  explicit CorpusReader(const CorpusRequest& request)
      : session_(request.target, request.accel), model_(make_input_model(session_.settings())) {
    session_.watch_blocks();
  }

  /// Without `with_plans`, each input runs with no schedule, faults or entropy.
  std::vector<Specimen> measure(const std::vector<fs::path>& paths, bool with_plans) {
    std::vector<NamedTestcase> files =
        load_seeds(paths, session_.settings().max_input_bytes, model_.get());
    for (NamedTestcase& file : files) {
      if (!with_plans) file.testcase = {.input = std::move(file.testcase.input)};
    }
    return measure_specimens(std::move(files), session_.executor());
  }

 private:
  Session session_;
  std::unique_ptr<InputModel> model_;
};

/// Finds mistakes before the guest is booted.
std::vector<fs::path> checked_corpus_inputs(const CorpusRequest& request) {
  for (const std::string& path : request.inputs) list_input_files(path);
  return {request.inputs.begin(), request.inputs.end()};
}

/// Keeps its name unless a file in `folder` has it.
std::string free_name(const NamedTestcase& file, const fs::path& folder) {
  if (!fs::exists(folder / file.name)) return file.name;
  return file.name.substr(0, 200) + "-" + hex64(hash_testcase(file.testcase));
}

}  // namespace

int corpus_exit_code(std::span<const Specimen> specimens) {
  return std::ranges::any_of(specimens, &Specimen::is_finding) ? kExitFinding : kExitOk;
}

int merge_corpus(const CorpusRequest& request) {
  const std::vector<fs::path> inputs = checked_corpus_inputs(request);
  const fs::path output = request.output;
  std::optional<OutputFolder> campaign;
  if (is_output_folder(output)) campaign.emplace(output);
  std::error_code error;
  fs::create_directories(output, error);
  if (error)
    throw UsageError(output.string() + ": cannot be the output folder: " + error.message());

  // A plain folder cannot hold plans, so what only a plan reaches must not count there.
  CorpusReader reader(request);
  const std::vector<Specimen> kept = reader.measure({output}, campaign.has_value());
  const std::vector<Specimen> candidates = reader.measure(inputs, campaign.has_value());
  for (const Specimen& specimen : candidates) {
    if (specimen.verdict == Verdict::ok) continue;
    log_warning("{}: {}; left out", printable(specimen.file.name), verdict_name(specimen.verdict));
  }
  const std::vector<size_t> chosen = distill(candidates, kept);
  for (const size_t i : chosen) {
    const NamedTestcase& file = candidates[i].file;
    if (campaign) {
      campaign->save(free_name(file, output / "queue"), file.testcase);
      campaign->flush();  // The next name must be free of this one.
    } else {
      write_file(output / free_name(file, output), file.testcase.input);
    }
  }
  log_info("added {} of {} inputs to the {} in {}", chosen.size(), candidates.size(), kept.size(),
           output.string());
  return corpus_exit_code(candidates);
}

std::vector<Specimen> measure_corpus(const CorpusRequest& request) {
  const std::vector<fs::path> inputs = checked_corpus_inputs(request);
  return CorpusReader(request).measure(inputs, true);
}

}  // namespace reprise
