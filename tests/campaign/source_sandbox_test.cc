#include <arpa/inet.h>
#include <sys/socket.h>

#include "autoharness/build/sandbox.h"
#include "tests/campaign/source_repository.h"

namespace reprise::source {
namespace {

using testing::HasSubstr;

class SandboxTest : public RepositoryTest {
 protected:
  Finished shell(const std::string& script) const {
    fs::create_directories(work_);
    return Sandbox(work_, "sample", options_).run_untrusted({"bash", "-c", script});
  }

  /// The script must work outside the sandbox, or its failure inside would show nothing.
  void expect_stopped(const std::string& script) {
    options_.set_trusted(false);
    EXPECT_FALSE(shell(script).ok()) << script;
    options_.set_trusted(true);
    EXPECT_TRUE(shell(script).ok()) << script;
  }
};

TEST_F(SandboxTest, HasNoNetwork) {
  const Fd listener(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(::listen(listener.get(), 4), 0);
  ::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
  EXPECT_FALSE(shell("test -e /proc/self/fd/" + std::to_string(listener.get())).ok());
  expect_stopped("echo >/dev/tcp/127.0.0.1/" + std::to_string(ntohs(address.sin_port)));
}

TEST_F(SandboxTest, ReadsAndWritesOnlyItsOwnFolder) {
  const std::string secret = folder_.path() / "home/.ssh/key";
  write_file(secret, bytes_of("secret"));
  const ScopedVariable home("HOME", folder_.path() / "home");
  EXPECT_EQ(shell("for d in / /usr /etc /opt/reprise/lib/reprise /dev . /tmp; do"
                  "  if test -w $d; then echo $d; fi; done; echo made >file")
                .output,
            ".\n/tmp\n");
  EXPECT_EQ(read_text_file(work_ / "sample/file"), "made\n");
  expect_stopped("cat " + secret);
  expect_stopped("touch " + secret + ".new");
}

TEST_F(SandboxTest, ShowsNoneOfOurEnvironment) {
  const ScopedVariable token("SOME_TOKEN", "hush-hush");
  const std::string seen = shell("cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline").output;
  EXPECT_THAT(seen, HasSubstr("HOME=/tmp"));
  EXPECT_THAT(seen, testing::Not(HasSubstr("hush-hush")));
}

TEST_F(SandboxTest, StopsAtItsLimits) {
  options_.set_build_memory_mib(256);
  // No one of these is over the limit.
  EXPECT_THAT(
      shell("for i in 1 2 3; do dd if=/dev/zero bs=100M count=1 | sleep 60 & done; wait").output,
      HasSubstr("limit of 256 MiB of memory"));
  options_.set_build_seconds(3);
  EXPECT_THAT(shell("sleep 60").output, HasSubstr("limit of 3 s"));
}

TEST_F(SandboxTest, LeavesNothingThatLeadsOutside) {
  write_file(folder_.path() / "secret", bytes_of("secret"));
  ASSERT_TRUE(
      shell("ln -s ../../secret link; mkfifo pipe; mkdir shut; touch shut/file; chmod 0 shut")
          .ok());
  EXPECT_FALSE(fs::exists(fs::symlink_status(work_ / "sample/link")));
  EXPECT_FALSE(fs::exists(work_ / "sample/pipe"));
  EXPECT_THAT(list_files(work_), testing::ElementsAre("sample/shut/file"));
}

TEST_F(SandboxTest, RefusesWithoutOneUnlessTrusted) {
  const fs::path mark = folder_.path() / "ran";
  add_files({{"a.c", ""}, {"Makefile", "all:\n\ttouch " + mark.string() + "\n"}});
  write_file(folder_.path() / "bin/bwrap", bytes_of("#!/bin/sh\necho no namespaces; exit 1\n"),
             0755);
  const ScopedVariable path("PATH", (folder_.path() / "bin").string() + ":/usr/bin:/bin");
  EXPECT_THAT(refusal_of([&] { analyse(); }),
              testing::AllOf(HasSubstr("no namespaces"), HasSubstr("--trust")));
  EXPECT_FALSE(fs::exists(mark));
  options_.set_trusted(true);
  EXPECT_EQ(analyse().sandbox(), "none");
  EXPECT_TRUE(fs::exists(mark));
}

// The engine is a stand-in that prints its arguments, so this checks the command line alone.
TEST_F(SandboxTest, AsksAContainerEngineForTheSameLimits) {
  const ScopedVariable path("PATH", (folder_.path() / "bin").string() + ":/usr/bin:/bin");
  options_.set_image("builder:1");
  options_.set_build_memory_mib(512);
  options_.set_build_seconds(90);
  for (const std::string engine : {"docker", "podman"}) {
    write_file(folder_.path() / "bin" / engine, bytes_of("#!/bin/sh\nprintf '%s\\n' \"$@\"\n"),
               0755);
    options_.set_container_engine(engine);
    const Words words = split(shell("make").output, "\n");
    EXPECT_THAT(words, testing::IsSupersetOf(Words{"run", "--rm", "--network=none", "--read-only",
                                                   "--cap-drop=ALL", "--memory=512m"}));
    EXPECT_THAT(join(words, " "), HasSubstr("builder:1 --signal=KILL 100 /usr/bin/env -i "));
    Words writable = words;
    std::erase_if(writable, [](const std::string& word) {
      return !word.starts_with("--volume=") || word.ends_with(":ro");
    });
    EXPECT_THAT(writable, testing::ElementsAre("--volume=" + work_.string() + ":/src"));
  }
}

}  // namespace
}  // namespace reprise::source
