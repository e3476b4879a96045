#include "protocols/models/detours.h"

#include <algorithm>

namespace reprise {
namespace {

constexpr double kMostLeftOut = 15.0 / 16;
/// Runs without blame that are assumed at the start. One failure says much about its own line, and
/// little about the operation's other arguments.
constexpr double kDoubtOfLine = 0.1;
constexpr double kDoubtOfOperation = 1;

/// It ends in a line feed, so it is no operation's key.
std::string key_of_line(const ScriptLine& line) { return write_script({{line.words}}); }
std::string key_of_race(const ScriptLine& line) { return line.words[0] + " &"; }

}  // namespace

void Detours::note_run(ByteView script) {
  for (const ScriptLine& line : parse_script(text_of(script))) {
    ++tallies_[line.words[0]].played;
    if (line.overlaps) ++tallies_[key_of_race(line)].played;
    if (const auto own = tallies_.find(key_of_line(line)); own != tallies_.end())
      ++own->second.played;
  }
}

void Detours::note_failure(ByteView script, std::string_view line) {
  for (const ScriptLine& blamed : parse_script(line)) {
    has_failures_ = true;
    Script rest = parse_script(text_of(script));
    if (blamed.overlaps) {
      ++tallies_[key_of_race(blamed)].blamed;
      for (ScriptLine& other : rest) other.overlaps &= other.words != blamed.words;
    } else {
      ++tallies_[blamed.words[0]].blamed;
      ++tallies_.try_emplace(key_of_line(blamed), Tally{.played = 1}).first->second.blamed;
      std::erase_if(rest, [&](const ScriptLine& other) { return other.words == blamed.words; });
    }
    if (!rest.empty()) retries_.push_back(to_bytes(write_script(rest)));
  }
}

double Detours::blamed_share(const std::string& key, double doubt) const {
  const auto found = tallies_.find(key);
  if (found == tallies_.end()) return 0;
  // Squared, which spares a line that fails only in some states.
  const double share = found->second.blamed / (found->second.played + doubt);
  return std::min(share * share, kMostLeftOut);
}

void Detours::steer(Bytes& script, ByteView parent, Rng& rng) const {
  if (!has_failures_) return;
  const std::string_view text = text_of(script);
  const size_t shared = std::ranges::mismatch(script, parent).in1 - script.begin();
  const size_t kept = text.substr(0, shared).rfind('\n') + 1;
  Script rest;
  for (ScriptLine& line : parse_script(text.substr(kept))) {
    const double share = std::max(blamed_share(key_of_line(line), kDoubtOfLine),
                                  blamed_share(line.words[0], kDoubtOfOperation));
    if (rng.fraction() < share) continue;
    line.overlaps &= rng.fraction() >= blamed_share(key_of_race(line), kDoubtOfOperation);
    rest.push_back(std::move(line));
  }
  script = to_bytes(std::string(text.substr(0, kept)) + write_script(rest));
}

}  // namespace reprise
