#include <gtest/gtest.h>

#include "base/error.h"
#include "base/hex.h"
#include "base/rng.h"
#include "tests/parsers/entry_points.h"

namespace reprise {
namespace {

constexpr int kMutantsPerParser = 1500;

void damage(Bytes& input, ByteView donor, Rng& rng) {
  constexpr uint8_t kTellingBytes[] = {0, 1, 0x7f, 0x80, 0xff, '\n', '"', '\\', '{', '[', '9', '-'};
  const auto at = input.begin() + rng.below(input.size());
  const size_t length = std::min<size_t>(1 + rng.below(24), input.end() - at);
  switch (input.empty() ? 0 : rng.below(8)) {
    case 0: {
      const ByteView piece = donor.subspan(rng.below(donor.size()));
      input.insert(at, piece.begin(),
                   piece.begin() + rng.below(std::min<size_t>(piece.size(), 48)));
      break;
    }
    case 1:
      input.erase(at, rng.one_in(4) ? input.end() : at + length);
      break;
    case 2:
      std::fill_n(at, std::min<size_t>(length, 8), rng.pick(kTellingBytes));
      break;
    case 3:
    case 4:
      *at = rng.pick(kTellingBytes);
      break;
    default:
      *at ^= 1 << rng.below(8);
  }
}

class Parser : public testing::TestWithParam<size_t> {
 protected:
  const ParserEntry& parser_ = parser_entries()[GetParam()];
};

/// A broken invariant or a crash ends the program, and any other exception fails the test.
TEST_P(Parser, AcceptsItsSamplesAndAcceptsOrRefusesEachMutant) {
  const std::vector<Bytes> samples = parser_.samples();
  for (const Bytes& sample : samples) parser_.read(sample);
  Rng rng(1);
  int accepted = 0;
  for (int i = 0; i < kMutantsPerParser; ++i) {
    Bytes mutant = rng.pick(samples);
    do damage(mutant, rng.pick(samples), rng);
    while (rng.one_in(2));
    try {
      parser_.read(mutant);
      ++accepted;
    } catch (const UsageError& error) {
      ASSERT_STRNE(error.what(), "");
    } catch (const std::exception& error) {
      FAIL() << error.what() << " for the input " << to_hex(mutant);
    }
  }
  // Otherwise the mutants would test nothing but a checksum.
  EXPECT_GT(accepted, kMutantsPerParser / 50);
}

INSTANTIATE_TEST_SUITE_P(Each, Parser, testing::Range(size_t{0}, parser_entries().size()),
                         [](const auto& one) {
                           return std::string(parser_entries()[one.param].name);
                         });

}  // namespace
}  // namespace reprise
