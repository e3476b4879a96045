#pragma once

#include <map>

#include "campaign/agents/agent.h"

/// Between the store and the folders that `reprise fuzz` and `reprise analyze` work in.
namespace reprise::campaign {

/// For a name or path from a message. Throws UsageError if it would lead out of `folder`.
fs::path path_below(const fs::path& folder, const fs::path& relative);

/// How this host names a target to the engine.
struct LocalTarget {
  std::string argument;
  fs::path working_folder;
  std::string coverage_build;
};
LocalTarget local_target(const Job& job, const Target& target);

/// Unpacks the target's corpus into `output`, and returns the addresses of its parts.
std::vector<std::string> fetch_corpus(const Job& job, const Target& target, const fs::path& output);

/// The files in `output`'s queue, by a hash of their input and plan.
std::map<std::string, fs::path> corpus_entries(const fs::path& output);

/// Stores such entries as one part of a corpus, under their hashes, and returns its address.
std::string store_corpus(const Job& job, const std::map<std::string, fs::path>& entries);

void add_corpus_part(const Ledger& ledger, const std::string& target, const std::string& address);

/// The snapshot is stored apart, because findings share it.
PackedFinding store_finding(const Job& job, const fs::path& folder);
/// Makes `findings`/ID.
void fetch_finding(const Job& job, const PackedFinding& finding, const fs::path& findings);

std::vector<PackedFinding> sightings_of(const Ledger& ledger, const std::string& target);

}  // namespace reprise::campaign
