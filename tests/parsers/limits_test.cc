// docs/limits.md. Without its limit, each of these files would take hours, or all of the memory.

#include <fmt/core.h>

#include "base/hex.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "fuzzer/mutators/dictionary.h"
#include "guest_images/contents/archives.h"
#include "guest_images/contents/content_budget.h"
#include "guest_images/manifest/manifest.h"
#include "model/schema_document.h"
#include "protocols/models/schema.h"
#include "protocols/schema_check.h"
#include "report/json_files.h"
#include "snapshot/snapshot_file.h"
#include "tests/guest_images/scratch_folder.h"
#include "tests/parsers/entry_points.h"

namespace reprise {
namespace {

using Limit = ScratchFolderTest;

std::string times(size_t count, std::string_view text) {
  std::string whole;
  while (count-- > 0) whole += text;
  return whole;
}

TEST_F(Limit, HugeAndEndlessFiles) {
  const fs::path huge = write("folder/record", "RPRSXPRT");
  fs::resize_file(huge, 1ULL << 40);
  for (const fs::path& file : {huge, fs::path("/dev/zero")}) {
    EXPECT_THAT([&] { read_manifest(file); }, is_refused_with("larger than 4 MiB"));
    EXPECT_THAT([&] { load_dictionary(file); }, is_refused_with("larger than 16 MiB"));
    EXPECT_THAT([&] { read_schema_document(file); }, is_refused_with("larger than 32 MiB"));
  }
  EXPECT_THAT([&] { load_dictionary(at("folder")); }, is_refused_with("larger than 16 MiB"));
  EXPECT_THAT([&] { read_report_json(huge); }, is_refused_with("larger than 256 MiB"));
  EXPECT_THAT([&] { StoredFinding(at("folder")); }, is_refused_with("larger than 256 MiB"));
  EXPECT_THAT([&] { StoredFinding{huge}; }, is_refused_with("the limit for an exported finding"));
  EXPECT_THAT([&] { StoredFinding("/dev/zero"); }, is_refused_with("not a finding"));
  EXPECT_THAT([&] { visit_folder(at("folder"), {}); }, is_refused_with("limit of 4 GiB"));
}

TEST_F(Limit, Toml) {
  const std::pair<std::string, std::string> cases[] = {
      {"\n[" + times(500'000, "a.") + "a]", "t.toml:2: a key has more than 32 parts"},
      {"a = " + times(40, "[") + times(40, "]"), "nested more than 32 deep"},
      {"a = " + times(500'000, "["), "t.toml:1: "},
      {"a = [" + times(10'001, "1,") + "]", "more than 10000 items"},
      {"variables.a = '" + times(100'000, "a") + "'\nb = '" + times(100'000, "{{a}}") + "'",
       "t.toml:2: variables expand to more than 16 MiB"}};
  for (const auto& one : cases) {
    EXPECT_THAT([&] { read_manifest(write("t.toml", one.first)); }, is_refused_with(one.second));
  }
  const std::string dots = times(99, ".");
  const std::string text = fmt::format("a = ['{0}', \"\\\"{0}\", '''\n'{0}''''] # {0}", dots);
  EXPECT_EQ(read_toml(write("t.toml", text)).items.at(0).items.size(), 3);
}

TEST_F(Limit, DeepDocumentsAndAliasBombs) {
  std::string lists = "a0: &a0 [x]\n";
  std::string merges = "a0: &a0 {}\n";
  for (int i = 1; i < 30; ++i) {
    lists += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
    merges += fmt::format("a{0}: &a{0} {{<<: [*a{1}, *a{1}, *a{1}]}}\n", i, i - 1);
  }
  const std::pair<std::string, std::string> cases[] = {
      {lists, "aliases expand too far"},
      {merges, "aliases expand too far"},
      {"a: &a [*a]", "nested more than 90 deep"},
      {times(100'000, R"({"a":)"), "nested more than 90 deep"},
      {"a: " + times(10'000, "["), "nested more than 90 deep"}};
  for (const auto& one : cases) {
    EXPECT_THAT([&] { read_schema_document(write("api", one.first)); },
                is_refused_with(one.second));
  }
  EXPECT_THAT([&] { read_report_json(write("r", times(500'000, "["))); },
              is_refused_with("damaged"));
}

TEST_F(Limit, SchemasThatIncludeThemselves) {
  const std::string text = R"({"loop":{"$ref":"#/loop"},"type":"integer","const":7,"allOf":[)" +
                           times(500, R"({"$ref":"#"},)") + R"({"$ref":"#/loop"}]})";
  const Json root = Json::parse(text);
  Rng rng(1);
  const MutationTools tools{rng};
  Values values(tools);
  EXPECT_EQ(Schema(root, root).generate(values), "7");
  EXPECT_FALSE(Schema(root, root).child("a"));
  EXPECT_EQ(schema_violation(Json::parse("7"), root, root), "");
  EXPECT_EQ(schema_violation(Json::parse("[]"), root, root), "$ is not of type integer");
}

TEST_F(Limit, SnapshotsThatUnpackTooFar) {
  std::array<Bytes, 3> frames = frames_of_snapshot(read_file(fixture("snapshot")));
  const auto open = [&] { return SnapshotFile(write("s", text_of(snapshot_of_frames(frames)))); };
  // A true frame of 2,000 MiB of zeros: its header, then blocks that each repeat a byte.
  frames[2] = to_bytes(from_hex("28b52ffd80380000007d" + times(15'999, "02001000") + "03001000"));
  EXPECT_THAT([&] { open().read_programs(); }, is_refused_with("impossible size"));
  // The header lists page 1 again and again.
  frames[0] = zstd_frame(
      bytes_of(std::string(text_of(zstd_contents(frames[0]))) + times(100'000, "\x20\x01")));
  EXPECT_THAT(open, is_refused_with("makes no sense"));
}

TEST_F(Limit, ArchivesThatUnpackTooFar) {
  fs::resize_file(write("root/zeros", ""), 5ULL << 30);
  ASSERT_EQ(run_command({{"tar", "-cSzf", at("bomb"), "-C", at("root"), "zeros"}}).exit_code, 0);
  EXPECT_THAT([&] { visit_archive(at("bomb"), {}); }, is_refused_with("limit of 4 GiB"));
  EXPECT_THAT([&] { visit_archive(write_cpio({{"/" + times(5000, "a"), {}}}), "long", {}); },
              is_refused_with("a path of 5000 bytes"));

  ContentBudget budget("many");
  for (uint64_t i = 0; i < kMaxImageFiles; ++i) budget.add("a", 4000);
  EXPECT_THAT([&] { budget.add("b", 0); }, is_refused_with("1000000 files"));
}

TEST_F(Limit, AnArchiveStaysInsideItsTree) {
  const std::string outside = write("outside/secret", "secret").parent_path();
  fs::create_hard_link(write("root/a", "new"), at("root/b"));
  fs::create_symlink(outside, at("root/link"));
  const auto add = [&](const std::string& renaming, const Words& members) {
    Words command = {"tar", "-rPf", at("root.tar"), "--transform", renaming, "-C", at("root")};
    command.insert(command.end(), members.begin(), members.end());
    ASSERT_EQ(run_command({command}).exit_code, 0);
  };
  add("s,^a,../../up,", {"a", "link"});
  add("s,^a," + outside + "/absolute,", {"a"});
  add("s,^a,link/through,", {"a"});
  add("s,^a," + outside + "/secret,RS", {"a", "b"});

  ImageTree tree;
  add_root(tree, at("root.tar"));
  for (const std::string& path :
       {std::string("/up"), outside + "/absolute", outside + "/through"}) {
    EXPECT_EQ(tree.text_at(path), "new") << path;
  }
  EXPECT_EQ(text_of(tree.entries().at("/b").contents), outside + "/secret");
  EXPECT_EQ(tree.text_at("/b"), "");
  EXPECT_THAT(sorted_children(outside), testing::ElementsAre(at("outside/secret")));
}

}  // namespace
}  // namespace reprise
