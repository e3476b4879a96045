#include <fmt/core.h>

#include "base/subprocess.h"
#include "guest_images/domains/disk_image.h"
#include "tests/guest_images/scratch_folder.h"

namespace reprise {
namespace {

/// Uses the real libvirt, with its test driver in place of a hypervisor.
class DomainTest : public ScratchFolderTest {
 protected:
  void shell(const std::string& script) {
    const CommandResult result = run_command({.command = {"sh", "-ec", script},
                                              .environment = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin"},
                                              .folder = at("")});
    ASSERT_EQ(result.exit_code, 0) << result.errors;
  }

  /// Returns the URI of a host whose one domain, "web", has a CD-ROM and then this disk.
  std::string host_with(const std::string& disk, const std::string& format, bool running = false) {
    const std::string xml = fmt::format(R"(<node>
      <domain type="test" xmlns:test="http://libvirt.org/schemas/domain/test/1.0">
        <name>web</name> <memory>8192</memory> <vcpu>4</vcpu> <os><type>hvm</type></os>
        <test:runstate>{}</test:runstate>
        <devices>
          <disk type="file" device="cdrom"><source file="/cd.iso"/><target dev="hda"/></disk>
          <disk type="file"><driver type="{}"/><source file="{}"/><target dev="hdb"/></disk>
        </devices>
      </domain></node>)",
                                        running ? 1 : 5, format, at(disk).native());
    return "test://" + write("node.xml", xml).string();
  }

  static ImageTree root_of(const std::string& uri, const std::string& domain = "web") {
    ImageTree tree;
    visit_disk(first_disk_of_domain(uri, domain), root_filler(tree));
    return tree;
  }
};

TEST_F(DomainTest, ReadsTheRootPartitionAndLeavesTheDiskAlone) {
  write("root/etc/motd", std::string(100'000, 'x'));
  write("boot/vmlinuz", "");
  fs::create_symlink("etc/motd", at("root/short"));
  fs::create_symlink(std::string(80, '/') + "etc/motd", at("root/long"));
  for (const std::string table : {"dos", "gpt"}) {
    shell("rm -f raw; truncate -s 12M raw; printf '2048,8192\\n10240,8192\\n' | sfdisk -qX " +
          table +
          " raw; mke2fs -qF -t ext2 -d boot -E offset=1048576 raw 4M; "
          "mke2fs -qF -t ext4 -d root -E offset=5242880 raw 4M; "
          "qemu-img convert -O qcow2 raw \"it's.qcow2\"");
    for (const auto& [disk, format] : {std::pair("raw", "raw"), std::pair("it's.qcow2", "qcow2")}) {
      const Bytes before = read_file(at(disk));
      const ImageTree tree = root_of(host_with(disk, format));
      EXPECT_TRUE(tree.text_at("/short") == std::string(100'000, 'x')) << table << disk;
      EXPECT_EQ(tree.find("/long"), tree.find("/short"));
      EXPECT_EQ(tree.find("/vmlinuz"), nullptr);
      EXPECT_TRUE(read_file(at(disk)) == before);
    }
  }
}

TEST_F(DomainTest, SaysWhatIsWrong) {
  write("blank", std::string(8192, 'x'));
  testing::internal::CaptureStderr();
  EXPECT_THAT([&] { root_of(host_with("blank", "raw")); }, is_refused_with("has no ext2"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("has several vCPUs"));
  EXPECT_THAT([&] { root_of(host_with("blank", "qcow2")); }, is_refused_with("not in qcow2"));
  EXPECT_THAT([&] { root_of(host_with("gone", "qcow2")); },
              is_refused_with("cannot read the disk"));
  EXPECT_THAT([&] { root_of(host_with("blank", "raw", true)); }, is_refused_with("is running"));
  EXPECT_THAT([&] { root_of(host_with("blank", "raw"), "db"); }, is_refused_with("find `db`"));
}

}  // namespace
}  // namespace reprise
