#include "guest_images/contents/image_tree.h"

#include <fstream>

#include "base/subprocess.h"
#include "guest_images/contents/accounts.h"
#include "guest_images/contents/layers.h"
#include "tests/guest_images/scratch_folder.h"

namespace reprise {
namespace {

using ImageTreeTest = ScratchFolderTest;

TEST_F(ImageTreeTest, WritesThroughLinksAndNeverAboveTheRoot) {
  ImageTree tree;
  tree.put_link("/lib", "usr/lib");
  tree.put_link("/up", "../../etc");
  tree.put("/lib", {S_IFDIR | 0755});
  tree.put_text("/lib/a", "a");
  tree.put_text("/up/b", "b");
  tree.put_text("/../../c", "c");
  EXPECT_THAT(tree.entries(),
              testing::ElementsAre(testing::Key("/c"), testing::Key("/etc"), testing::Key("/etc/b"),
                                   testing::Key("/lib"), testing::Key("/up"), testing::Key("/usr"),
                                   testing::Key("/usr/lib"), testing::Key("/usr/lib/a")));
  EXPECT_EQ(tree.text_at("/lib/../lib/a"), "a");
}

TEST_F(ImageTreeTest, RefusesAParentThatIsNoFolder) {
  ImageTree tree;
  tree.put_link("/loop", "loop");
  tree.put_text("/folder/file", "");
  EXPECT_THAT([&] { tree.put_text("/loop/x", ""); }, is_refused_with("/loop is no folder"));
  EXPECT_THAT([&] { tree.put_text("/folder/file/x", ""); }, is_refused_with("is no folder"));
  tree.put_text("/folder", "");
  EXPECT_FALSE(tree.entries().contains("/folder/file"));
}

TEST_F(ImageTreeTest, TarballKeepsOwnersAndLinksButNotDevices) {
  write("root/bin/one", "program");
  write("root/dev/null", "");
  fs::create_hard_link(at("root/bin/one"), at("root/bin/two"));
  ASSERT_EQ(run_command({{"tar", "-czf", at("root.tgz"), "--owner=7", "--sort=name", "-C",
                          at("root"), "."}})
                .exit_code,
            0);
  ImageTree tree;
  add_root(tree, at("root.tgz"));
  EXPECT_EQ(tree.text_at("/bin/two"), "program");
  EXPECT_EQ(tree.find("/bin/one")->uid, 7);
  EXPECT_EQ(tree.find("/dev/null"), nullptr);

  fs::resize_file(at("root.tgz"), 60);
  EXPECT_THAT([&] { add_root(tree, at("root.tgz")); }, is_refused_with("root.tgz"));
}

TEST_F(ImageTreeTest, RootFolderDoesNotFollowLinksOnTheHost) {
  write("outside/secret", "secret");
  fs::create_directory(at("root"));
  fs::create_symlink(at("outside"), at("root/link"));
  ImageTree tree;
  add_root(tree, at("root"));
  EXPECT_THAT(tree.entries(), testing::ElementsAre(testing::Key("/link")));
}

TEST_F(ImageTreeTest, ARootIsReadAgainOnlyWhenItChanges) {
  int reads = 0;
  const auto key = [&] {
    ImageTree tree;
    const auto read = [&](const EntryVisitor& visit) {
      ++reads;
      visit_folder(at("root"), visit);
    };
    visit_layer_of(at("root"), read, root_filler(tree));
    EXPECT_EQ(tree.text_at("/etc/motd"), text_of(read_file(at("root/etc/motd"))));
    return tree_key(tree.entries());
  };
  write("root/etc/motd", "one");
  const std::string first = key();
  EXPECT_EQ(key(), first);
  EXPECT_EQ(reads, 1);

  // The same inode, size and time of modification.
  const auto modified = fs::last_write_time(at("root/etc/motd"));
  std::ofstream(at("root/etc/motd")) << "two";
  fs::last_write_time(at("root/etc/motd"), modified);
  EXPECT_NE(key(), first);
  write("root/etc/motd", "one");
  EXPECT_EQ(key(), first);
  const fs::directory_iterator versions(*fs::directory_iterator(at("cache/reprise/layers")));
  EXPECT_EQ(std::distance(versions, {}), 1);
}

TEST_F(ImageTreeTest, AddsOnlyTheUsersThatAreMissing) {
  ImageTree tree;
  tree.put_text("/etc/passwd", "db:x:101:55::/var/db:/bin/sh");
  add_base_accounts(tree);
  EXPECT_EQ(ensure_user(tree, "db").gid, 55);
  EXPECT_EQ(ensure_user(tree, "web").uid, 102);
  EXPECT_EQ(ensure_user(tree, "web").uid, 102);
  EXPECT_EQ(tree.text_at("/etc/passwd"),
            "db:x:101:55::/var/db:/bin/sh\nweb:x:102:101::/nonexistent:/bin/false\n");
}

}  // namespace
}  // namespace reprise
