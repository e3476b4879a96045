// Files as people really save them give the same result as clean ones.

#include <sys/stat.h>

#include "base/subprocess.h"
#include "base/text.h"
#include "fuzzer/corpus/seeds.h"
#include "fuzzer/mutators/conversation_model.h"
#include "fuzzer/mutators/dictionary.h"
#include "guest_images/contents/archives.h"
#include "guest_images/manifest/manifest.h"
#include "model/input_table.h"
#include "model/schema_document.h"
#include "protocols/conversation.h"
#include "tests/guest_images/scratch_folder.h"

namespace reprise {
namespace {

using SavedFile = ScratchFolderTest;
using testing::ElementsAre;
using testing::HasSubstr;

/// `text` ends with a newline.
Words ways_to_save(const std::string& text) {
  const std::string mark = "\xef\xbb\xbf";
  return {text,
          mark + text,
          mark + replaced(text, "\n", "\r\n"),
          replaced(text, "\n", "\r"),
          text.substr(0, text.size() - 1),
          "\n# Résumé\n" + replaced(text, "\n", "  # a \"note\"\n\n")};
}

Words seed_texts(const fs::path& path, size_t max_bytes, const InputModel* model = nullptr) {
  Words texts;
  for (const NamedTestcase& seed : load_seeds({&path, 1}, max_bytes, model)) {
    texts.emplace_back(text_of(seed.testcase.input));
  }
  return texts;
}

TEST_F(SavedFile, Manifest) {
  const fs::path server = write("my café/bin dir/sérver", "");
  for (const std::string& text : ways_to_save("[image]\nfiles = { 'bin dir/sérver' = '/s' }\n"
                                              "[input]\nprotocol = 'http'\nport = 80\n")) {
    const Manifest manifest = read_manifest(write("my café/target.toml", text));
    EXPECT_EQ(manifest.settings.name, "my café");
    EXPECT_EQ(manifest.image.files.at(0).host_path, server);
    EXPECT_EQ(manifest.input_json, R"({"protocol":"http","port":80})");
  }
  const fs::path script = write("t.toml", "image.text.'/s' = '''\r\n#!/bin/sh\r\n'''\r\n[input]");
  EXPECT_EQ(read_manifest(script).image.texts.at("/s"), "#!/bin/sh\n");
}

TEST_F(SavedFile, ManifestWithAMistake) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"[input]\r\n\r\nprotocl = 'http'",
       "t.toml:3: unknown key `protocl` in [input]; did you mean `protocol`?"},
      {"[[input.field]]\nlenght_of = 'a'",
       "t.toml:2: unknown key `lenght_of` in [[field]]; did you"},
      {"limits.timeout = 1", "did you mean `timeout_ms`?"},
      {"[HARNESS]", "did you mean `harness`?"},
      {"seeds = 'a\\b'", "write / between folders"},
      {"\xff\xfe[", "UTF-16"},
      {"cpus = 2", "t.toml:1: `cpus` in the manifest must be 1: a guest has one vCPU"},
      {"\n[machine]\nsmp = 4", "t.toml:3: `smp` in [machine] must be 1: a guest has one vCPU"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { read_manifest(write("t.toml", mistake.first)); },
                is_refused_with(mistake.second));
  }
}

TEST_F(SavedFile, Dictionary) {
  for (const std::string& text : ways_to_save("\"a # b\"\n\tkey = \"é\\\"\"\n")) {
    EXPECT_THAT(load_dictionary(write("my wörds.dict", text)),
                ElementsAre(to_bytes("a # b"), to_bytes("é\"")));
  }
  EXPECT_THAT(parse_dictionary(R"("a" #b")", "", 0), ElementsAre(to_bytes(R"(a" #b)")));
}

TEST_F(SavedFile, OpenApi) {
  const std::string json = R"({"openapi":"3.0.3","paths":{"/é":{"get":{"responses":{"200":{}}}}}})";
  Words texts = ways_to_save("openapi: 3.0.3\npaths:\n  /é:\n    get: {responses: {200: {}}}\n");
  texts.insert(texts.end(), {"\xef\xbb\xbf" + json, "// A note.\r\n" + json + " /* More. */",
                             replaced(json, "{}", "{},"), "---\n" + texts[0] + "...\n"});
  for (const std::string& text : texts) {
    write("my äpi", text);
    const InputSpec spec(
        resolve_input_table(R"({"port":1,"openapi":"my äpi"})", at("t.toml")).input_table);
    EXPECT_EQ(spec.table["openapi"].source, json);
  }
  EXPECT_THAT([&] { read_schema_document(write("a.yaml", "a: 1\nb: [\n")); },
              is_refused_with("a.yaml:3: "));
}

TEST_F(SavedFile, YamlValuesAndMerges) {
  EXPECT_EQ(read_schema_document(write(
                "a", "a: [2024-02-29, 127.0.0.1, 007, True, +1, .5, 0x10, 1e3, !!str 1, inf]")),
            R"({"a":["2024-02-29","127.0.0.1","007",true,1,0.5,16,1e3,"1","inf"]})");
  EXPECT_EQ(
      read_schema_document(write("a", "a: &a {x: 1, y: 2}\nb: {<<: [*a, {x: 5, z: 3}], y: 4}")),
      R"({"a":{"x":1,"y":2},"b":{"y":4,"x":1,"z":3}})");
}

TEST_F(SavedFile, ReferencesMayBeEncodedAndLostOnesAreNamed) {
  const std::string text = R"({"/{id}":7,"a":{"$ref":"#/~1%7Bid%7D"},"b":{"$ref":"pets.yaml"}})";
  const Json root = Json::parse(text);
  EXPECT_EQ(root["a"].resolved(root).text, "7");
  testing::internal::CaptureStderr();
  read_schema_document(write("a", text));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("\"pets.yaml\" leads to nothing"));
}

TEST_F(SavedFile, ConversationScript) {
  const InputSpec spec(R"({"port":1})");
  EXPECT_THAT(parse_conversation("\xef\xbb\xbfreprise conversation 1\r\nsend 0\r\n  a\r\n", spec),
              ElementsAre(Step{.message = "a"}));
}

TEST_F(SavedFile, SeedFolder) {
  write("seeds/a b/é/deep", "deep");
  write("seeds/empty", "");
  fs::resize_file(write("seeds/huge", "huge"), 1ULL << 40);
  fs::create_symlink(write("elsewhere", "link"), at("seeds/link"));
  fs::create_symlink("loop", at("seeds/loop"));
  fs::create_symlink("absent", at("seeds/lost"));
  fs::create_symlink("..", at("seeds/up"));
  ASSERT_EQ(::mkfifo(at("seeds/pipe").c_str(), 0600), 0);
  testing::internal::CaptureStderr();
  EXPECT_THAT(seed_texts(at("seeds"), 4), ElementsAre("deep", "", "huge", "link"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::AllOf(HasSubstr("huge: longer"), HasSubstr("loop: is no plain file"),
                             HasSubstr("up: is no plain file"), HasSubstr("pipe: is no plain")));
  const auto model = make_input_model({.workload = Workload::for_driver(R"({"port":1})")});
  EXPECT_THAT(seed_texts(at("seeds"), 4, model.get()), ElementsAre("deep", "", "link"));
  EXPECT_THAT(seed_texts(at("seeds/pipe"), 4), ElementsAre(""));
  EXPECT_THAT(seed_texts("/dev/zero", 4), ElementsAre(std::string(4, '\0')));
}

TEST_F(SavedFile, OutputFolderThatLinksToItself) {
  write("afl/one/queue/a", "a");
  write("afl/one/fuzzer_stats", "");
  fs::create_symlink("..", at("afl/one/queue/up"));
  fs::create_symlink("one", at("afl/two"));
  EXPECT_THAT(list_input_files(at("afl")),
              ElementsAre(at("afl/one/queue/a"), at("afl/two/queue/a")));
}

TEST_F(SavedFile, ArchiveWithAccentsAndHardLinks) {
  fs::create_hard_link(write("root/é a", "text"), at("root/b"));
  for (const std::string format : {"gnu", "pax"}) {
    const fs::path file = at(format);
    ASSERT_EQ(
        run_command({{"tar", "-cf", file, "--format", format, "-C", at("root"), "."}}).exit_code,
        0);
    ImageTree tree;
    visit_archive(file, root_filler(tree));
    EXPECT_EQ(tree.text_at("/é a"), "text") << format;
    EXPECT_EQ(tree.text_at("/b"), "text") << format;
  }
  // cpio gives both names one inode and two links, and the contents to the last.
  std::string cpio(text_of(write_cpio({{"/a", {}}, {"/b", {.contents = to_bytes("text")}}})));
  for (const size_t header : {0, 112}) cpio[header + 45] = '2';
  ImageTree tree;
  visit_archive(bytes_of(cpio), "cpio", root_filler(tree));
  EXPECT_TRUE(S_ISLNK(tree.entries().at("/b").mode));
  EXPECT_EQ(tree.text_at("/b"), "text");
}

}  // namespace
}  // namespace reprise
