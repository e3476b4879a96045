#include "campaign/views/json_parts.h"

#include "campaign/calendar.h"
#include "model/pages/wording.h"

namespace reprise::campaign {

OrderedJson json_object(const google::protobuf::Message& message) {
  return OrderedJson::parse(message_json(message, true));
}

OrderedJson json_object(const DistinctFinding& distinct) {
  OrderedJson json = json_object(distinct.finding);
  json["targets"] = distinct.targets;
  return json;
}

OrderedJson json_object(const Run& run) {
  const Progress& progress = run.progress;
  double seconds = 0;
  uint64_t executions = 0;
  for (const Standing& standing : progress.standings()) {
    seconds += standing.seconds();
    executions += standing.executions();
  }
  const Tally& tally = progress.tally();
  return {{"number", run.number},
          {"occasion", run.occasion},
          {"state", run.state},
          {"phase", Progress::Phase_Name(progress.phase())},
          {"started", utc_time(run.started_ms / 1000)},
          {"ended", run.is_over() ? utc_time(run.ended_ms / 1000) : ""},
          {"budget_seconds", run.plan.seconds()},
          {"seconds", seconds},
          {"executions", executions},
          {"counts", {{"open", tally.open()}, {"new", tally.new_()}, {"fixed", tally.fixed()}}},
          {"untested_targets", progress.untested_targets()},
          {"problems", std::vector(progress.problems().begin(), progress.problems().end())}};
}

OrderedJson json_object(const TargetResult& result) {
  const double share =
      static_cast<double>(result.lines_covered()) / std::max<double>(result.lines_total(), 1);
  return {{"name", result.target()},
          {"subject", result.subject()},
          {"seconds", result.seconds()},
          {"executions", result.executions()},
          {"edges", result.edges()},
          {"corpus_entries", result.corpus_entries()},
          {"pruned_entries", result.pruned_entries()},
          {"lines",
           {{"covered", result.lines_covered()},
            {"total", result.lines_total()},
            {"percent", std::round(10000 * share) / 100}}},
          {"not_tested", result.not_tested()},
          {"notes", std::vector(result.notes().begin(), result.notes().end())}};
}

std::string json_text(const OrderedJson& json, int indent) {
  return json.dump(indent, ' ', false, OrderedJson::error_handler_t::replace) + "\n";
}

}  // namespace reprise::campaign
