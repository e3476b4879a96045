#include <gtest/gtest.h>

#include "tests/fuzzer/puzzle_executor.h"

namespace reprise {
namespace {

/// Removes and returns what precedes the next `separator`.
std::string_view next_part(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

uint32_t puzzle_checksum(ByteView bytes) { return static_cast<uint32_t>(hash64(bytes)); }

TEST(InputPuzzles, ConstantThenStringThenChecksum) {
  expect_solved(
      [](PuzzleRun& run) {
        const ByteView in = run.input;
        if (!run.at_least(in.size(), 28)) return;
        if (!run.equals(load<uint64_t>(&in[0]), 0x1badc0de5eedf00d, 8)) return;
        if (!run.matches(text_of(in.subspan(8, 16)), "open sesame, now")) return;
        if (run.same(puzzle_checksum(in.subspan(0, 24)), load<uint32_t>(&in[24]), 4)) run.fail();
      },
      2'000);
}

TEST(InputPuzzles, ChecksumsThatAreBlendedWithTheStoredValue) {
  expect_solved(
      [](PuzzleRun& run) {
        const ByteView in = run.input;
        if (!run.at_least(in.size(), 40)) return;
        const uint32_t stored = __builtin_bswap32(load<uint32_t>(&in[13]));
        if (!run.equals(stored ^ puzzle_checksum(in.first(13)), UINT32_MAX, 4)) return;
        const uint32_t sum = load<uint32_t>(&in[24]) + puzzle_checksum(in.first(24));
        if (run.equals(sum, 0, 4)) run.fail();
      },
      10'000);
}

TEST(InputPuzzles, MagicValuesBehindAChecksum) {
  expect_solved(
      [](PuzzleRun& run) {
        const ByteView in = run.input;
        if (!run.at_least(in.size(), 12)) return;
        if (!run.same(load<uint32_t>(&in[0]), puzzle_checksum(in.subspan(4)), 4)) return;
        if (!run.equals(load<uint32_t>(&in[4]), 0xfeedface, 4)) return;
        if (run.equals(__builtin_bswap32(load<uint32_t>(&in[8])), 0x00c0ffee, 4)) run.fail();
      },
      30'000);
}

TEST(InputPuzzles, PasswordComparedInALoop) {
  expect_solved(
      [](PuzzleRun& run) {
        constexpr std::string_view kPassword = "correct horse battery staple";
        for (size_t i = 0; i < kPassword.size(); ++i) {
          if (run.same(i, run.input.size(), 8)) return;
          if (!run.same(run.input[i], kPassword[i], 1)) return;
        }
        run.fail();
      },
      20'000);
}

TEST(InputPuzzles, TwoFieldsWithNoBranchBetween) {
  expect_solved(
      [](PuzzleRun& run) {
        if (!run.at_least(run.input.size(), 8)) return;
        int right = 0;
        for (const uint32_t i : {0, 1}) {
          // Both sides of the branch are counted each time, so that coverage gives nothing away.
          const uint32_t field = load<uint32_t>(&run.input[i * 4]);
          const bool equal = run.equals(field, 0xabad1dea + i, 4);
          run.branch(!equal, __LINE__ - 1);
          right += equal;
        }
        if (right == 2) run.fail();
      },
      2'000);
}

TEST(InputPuzzles, NumberInText) {
  expect_solved(
      [](PuzzleRun& run) {
        std::string_view text = text_of(run.input);
        if (!run.matches(text.substr(0, 5), "port=")) return;
        if (run.equals(std::strtoull(std::string(text.substr(5)).c_str(), nullptr, 10), 31337421,
                       8)) {
          run.fail();
        }
      },
      5'000);
}

TEST(InputPuzzles, NarrowRangesAsCompilersCheckThem) {
  expect_solved(
      [](PuzzleRun& run) {
        if (!run.at_least(run.input.size(), 5)) return;
        const int64_t field = load<int32_t>(&run.input[0]);
        if (run.equals(field - 700'001, 9, 4) || !run.branch(field > 700'000 && field < 700'010))
          return;
        const int64_t number = std::atoi(std::string(text_of(run.input.subspan(4))).c_str());
        if (!run.at_least(number - 9'001, 9)) run.fail();
      },
      20'000);
}

TEST(InputPuzzles, LongFieldWithAConsistentLength) {
  expect_solved(
      [](PuzzleRun& run) {
        const ByteView in = run.input;
        if (!run.at_least(in.size(), 6)) return;
        if (!run.matches(text_of(in.first(4)), "BLOB")) return;
        const size_t length = in[4] << 8 | in[5];
        if (run.same(length, in.size() - 6, 8) && length > 700) run.fail();
      },
      30'000);
}

TEST(InputPuzzles, CommandsInOrderOnTheSameName) {
  expect_solved(
      [](PuzzleRun& run) {
        enum State { none, created, started, paused, destroyed };
        std::map<std::string_view, State> machines;
        for (std::string_view text = text_of(run.input); run.branch(!text.empty());) {
          std::string_view name = next_part(text, '\n');
          const std::string_view command = next_part(name, ' ');
          if (run.branch(name.empty())) continue;
          State& state = machines[name];
          if (run.matches(command, "CREATE")) {
            if (run.equals(state, none, 4)) state = created;
          } else if (run.matches(command, "START")) {
            if (run.equals(state, created, 4)) state = started;
          } else if (run.matches(command, "PAUSE")) {
            if (run.equals(state, started, 4)) state = paused;
          } else if (run.matches(command, "DESTROY")) {
            if (!run.equals(state, paused, 4)) state = none;
            if (state == paused) state = destroyed;
          } else if (run.matches(command, "RESUME")) {
            if (run.equals(state, destroyed, 4)) run.fail();
          }
        }
      },
      30'000);
}

TEST(InputPuzzles, BinaryCommandsOnOneSlot) {
  expect_solved(
      [](PuzzleRun& run) {
        std::array<int, 16> stages{};
        for (ByteView in = run.input; run.at_least(in.size(), 2); in = in.subspan(2)) {
          int& stage = stages[in[1] % 16];
          if (run.equals(in[0], 0xa1, 1)) {
            stage = 1;
          } else if (run.equals(in[0], 0x37, 1)) {
            if (run.equals(stage, 1, 4)) stage = 2;
          } else if (run.equals(in[0], 0x5c, 1)) {
            if (run.equals(stage, 2, 4)) stage = 3;
          } else if (run.equals(in[0], 0xe9, 1)) {
            if (run.equals(stage, 3, 4)) run.fail();
          } else {
            return;
          }
        }
      },
      30'000);
}

TEST(InputPuzzles, KeywordsKnownOnlyToTheDictionary) {
  expect_solved(
      [](PuzzleRun& run) {
        const std::string_view text = text_of(run.input);
        if (run.branch(text.starts_with("SELECT")) && text.ends_with("UNION")) run.fail();
      },
      10'000, {.dictionary = {to_bytes("FROM"), to_bytes("SELECT"), to_bytes("UNION")}});
}

TEST(InputPuzzles, LinesOfTwoSeedsTogether) {
  expect_solved(
      [](PuzzleRun& run) {
        const std::string_view text = text_of(run.input);
        const bool first = run.branch(text.find("the first secret\n") != std::string_view::npos);
        const bool second = run.branch(text.find("the other secret\n") != std::string_view::npos);
        if (first && second) run.fail();
      },
      2'000,
      {.seeds = {{"a", {to_bytes("a\nthe first secret\n")}},
                 {"b", {to_bytes("the other secret\nb\n")}}}});
}

TEST(InputPuzzles, RareEntropy) {
  expect_solved(
      [](PuzzleRun& run) {
        if (run.entropy % 16 == 3) run.fail();
      },
      30'000);
}

}  // namespace
}  // namespace reprise
