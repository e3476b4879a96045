#include <gmock/gmock.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/hex.h"
#include "debug/file_service.h"
#include "debug/remote_connection.h"

namespace reprise {
namespace {

using testing::StartsWith;

class Remote : public testing::Test {
 protected:
  Remote() {
    int ends[2];
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    gdb_ = Fd(ends[0]);
    stub_.emplace(Fd(ends[1]));
  }

  std::string heard() {
    char text[64];
    return {text, static_cast<size_t>(::recv(gdb_.get(), text, sizeof text, 0))};
  }

  Fd gdb_;
  std::optional<RemoteConnection> stub_;
};

TEST_F(Remote, AsksAgainForADamagedPacket) {
  write_all(gdb_.get(), bytes_of("+\x03$g#00$g#67"), "socket");
  EXPECT_EQ(stub_->receive(), "g");
  EXPECT_EQ(heard(), "-+");
}

TEST_F(Remote, EscapesWhatWouldEndOrRepeatAPacket) {
  stub_->send("#*");
  EXPECT_EQ(heard(), "$}\x03}\x0a#07");
}

TEST_F(Remote, EndsWhenGdbLeavesInTheMiddleOfAPacket) {
  write_all(gdb_.get(), bytes_of("$m10"), "socket");
  gdb_ = Fd();
  EXPECT_EQ(stub_->receive(), std::nullopt);
}

TEST(RemoteListener, RefusesWhatIsNoAddress) {
  for (const char* address : {"", ":", "gdb", "127.0.0.1:", ":65536", ":-1"}) {
    EXPECT_THROW(RemoteListener{address}, UsageError) << address;
  }
}

TEST(FileService, ServesOnlyItsFolderAndOnlyForReading) {
  const TemporaryFolder folder;
  write_file(folder.path() / "root/bin/program", bytes_of("contents"));
  write_file(folder.path() / "outside", {});
  FileService files(folder.path() / "root");
  const auto open = [&](std::string_view path, const char* flags) {
    return files.answer("open:" + to_hex(bytes_of(path)) + "," + flags + ",0");
  };
  EXPECT_EQ(open("/../outside", "0"), "F-1,2");
  EXPECT_EQ(open((folder.path() / "outside").native(), "0"), "F-1,2");
  EXPECT_THAT(open("/bin/program", "2"), StartsWith("F-1"));

  const std::string descriptor = open("/bin/program", "0").substr(1);
  EXPECT_EQ(files.answer("pread:" + descriptor + ",100,3"), "F5;tents");
  EXPECT_EQ(files.answer("close:" + descriptor), "F0");
  EXPECT_EQ(files.answer("pread:" + descriptor + ",100,3"), "F-1,9");
  EXPECT_EQ(files.answer("pread:0,100,0"), "F-1,9");
}

}  // namespace
}  // namespace reprise
