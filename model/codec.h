#pragma once

#include "model/outcome.h"
#include "model/run.pb.h"
#include "model/target_settings.h"
#include "model/testcase.h"

namespace reprise {

/// Between the model and its protobuf schemas. `decode` throws UsageError for a value out of range.
void encode(const Testcase& testcase, proto::Testcase& message);
void encode(const TaskState& task, proto::TaskState& message);
void encode(const Outcome& outcome, proto::Outcome& message);
void encode(const TargetSettings& settings, proto::TargetSettings& message);

Testcase decode(const proto::Testcase& message);
TaskState decode(const proto::TaskState& message);
Outcome decode(const proto::Outcome& message);
TargetSettings decode(const proto::TargetSettings& message);

}  // namespace reprise
