#pragma once

#include "workspace/analysis/report_arguments.h"

namespace reprise {

struct AnalysisOptions {
  fs::path folder;
  std::string target;  ///< If empty, the one that the folder names.
  std::string accel;
  ReportArguments report;
  ExaminationOptions examination;
  bool no_coverage = false;
  std::map<std::string, Recheck> rechecked;  ///< By id, the kept findings already looked for.
};

/// Triages an output folder of `fuzz`, and writes the reports into it.
Report analyze_folder(const AnalysisOptions& options);

/// 77 if `findings` is not 0; else 3 if the target was not tested or a goal is missed; else 0.
int exit_code_for(const Report& report, uint64_t findings);

}  // namespace reprise
