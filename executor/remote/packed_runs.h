#pragma once

#include "model/engine.pb.h"
#include "model/outcome.h"
#include "model/testcase.h"

namespace reprise {

// Batches on their way to and from the emulated host. A protobuf message for each would cost more
// there than a short run does, so test cases with no plan and outcomes of bursts travel as flat
// records. The rest keep their place among those records, and go as messages.

void pack_testcases(std::span<const Testcase> testcases, proto::EngineRequest::Run& request);
std::vector<Testcase> unpack_testcases(const proto::EngineRequest::Run& request);

void pack_outcomes(std::span<const Outcome> outcomes, proto::EngineReply& reply);
std::vector<Outcome> unpack_outcomes(const proto::EngineReply& reply);

}  // namespace reprise
