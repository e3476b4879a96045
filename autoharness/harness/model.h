#pragma once

#include "autoharness/harness/vetting.h"
#include "autoharness/source.pb.h"

namespace reprise::source {

/// Has the OpenAI-compatible endpoint in `options` write a harness for each prospect, and repair
/// those that `vetting` objects to. A prospect that it cannot serve gets a note, and stays without
/// a text. The requests hold the function's source and header, from `tree`.
void write_with_model(const Lifecycles& lifecycles, const Vetting& vetting, const fs::path& tree,
                      const proto::SourceOptions& options, const std::string& key,
                      std::vector<Prospect>& prospects, const Words& seeds);

}  // namespace reprise::source
