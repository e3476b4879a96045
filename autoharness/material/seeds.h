#pragma once

#include "autoharness/text.h"
#include "base/files.h"

namespace reprise::source {

/// The contents of likely inputs for a target, the likeliest first and each once: files among the
/// repository's corpora and test data, and long strings in the tests that name `function`.
Words find_seeds(const fs::path& files, const std::string& repository, const std::string& target,
                 const std::string& function);

/// The contents of the files in an archive, such as OSS-Fuzz's NAME_seed_corpus.zip.
Words seeds_in_archive(const fs::path& archive_file);

}  // namespace reprise::source
