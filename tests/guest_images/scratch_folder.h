#pragma once

#include <gmock/gmock.h>

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"

namespace reprise {

/// A test with a folder for its files, and a cache of its own.
class ScratchFolderTest : public testing::Test {
 protected:
  ScratchFolderTest() { setenv("XDG_CACHE_HOME", at("cache").c_str(), 1); }

  fs::path at(const std::string& name) const { return folder_.path() / name; }

  fs::path write(const std::string& name, std::string_view text) const {
    write_file(at(name), bytes_of(text));
    return at(name);
  }

 private:
  TemporaryFolder folder_;
};

inline auto is_refused_with(const std::string& text) {
  return testing::ThrowsMessage<UsageError>(testing::HasSubstr(text));
}

}  // namespace reprise
