#include "hypervisor/emulated_host/emulated_host.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/time.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "agents/abi/host_window.h"
#include "base/error.h"
#include "base/resources.h"
#include "base/rng.h"
#include "guest_images/image.h"

namespace reprise {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

EmulatedHostOptions peer_options() {
  static const TemporaryFolder cache;
  const KernelPackage kernel = kernel_package();
  return {.kernel_image = kernel.image,
          .kernel_modules = kernel.modules,
          .cache_folder = cache.path(),
          .command = {own_executable().parent_path() / "host_peer"}};
}

std::string ask(EmulatedHost& host, std::string_view request) {
  host.channel().send(bytes_of(request));
  return std::string(text_of(host.channel().receive()));
}

Bytes random_message(size_t size) {
  Rng rng(size);
  std::vector<uint64_t> words(size / 8 + 1);
  for (uint64_t& word : words) word = rng.next();
  const ByteView bytes = array_bytes(words).first(size);
  return {bytes.begin(), bytes.end()};
}

std::vector<fs::path> saved_hosts() {
  const fs::directory_iterator entries(peer_options().cache_folder / "hosts");
  return {fs::begin(entries), fs::end(entries)};
}

/// Interrupts this process's system calls every millisecond while it lives.
class SignalStorm {
 public:
  SignalStorm() {
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) {};
    ::sigaction(SIGALRM, &action, nullptr);
    set_interval_us(1000);
  }
  ~SignalStorm() { set_interval_us(0); }

 private:
  static void set_interval_us(long interval_us) {
    const itimerval timer{{0, interval_us}, {0, interval_us}};
    ::setitimer(ITIMER_REAL, &timer, nullptr);
  }
};

TEST(EmulatedHost, OffersKvmAndNoNetworkCard) {
  EmulatedHost host(peer_options());
  EXPECT_EQ(ask(host, "exists /dev/kvm"), "yes");
  EXPECT_EQ(ask(host, "exists /sys/class/net/lo"), "yes");
  EXPECT_EQ(ask(host, "exists /sys/class/net/eth0"), "no");
}

TEST(EmulatedHost, CarriesMessagesOfAnySizeThroughSignals) {
  const EmulatedHostOptions options = peer_options();
  const SignalStorm storm;
  EmulatedHost host(options);
  for (const size_t size : {0ULL, 1ULL, 50'000ULL, REPRISE_RING_CHUNK_BYTES - 8, REPRISE_RING_BYTES,
                            5 * REPRISE_RING_BYTES + 3}) {
    const Bytes message = random_message(size);
    host.channel().send(message);
    EXPECT_TRUE(host.channel().receive() == message) << size << " bytes";
  }
}

TEST(EmulatedHost, KeepsQueuedMessagesInOrder) {
  EmulatedHost host(peer_options());
  for (size_t size = 0; size < 1000; ++size) host.channel().send(random_message(size));
  for (size_t size = 0; size < 1000; ++size) {
    ASSERT_TRUE(host.channel().receive() == random_message(size)) << size << " bytes";
  }
}

TEST(EmulatedHost, FilesReachOnlyTheirOwnMachine) {
  EmulatedHostOptions options = peer_options();
  options.files["/data/note"] = {.contents = to_bytes("hello")};
  options.files["/data/link"] = {.mode = 0120777, .contents = to_bytes("note")};
  EmulatedHost first(options);
  EXPECT_EQ(ask(first, "read /data/link"), "hello");
  EmulatedHost second(peer_options());
  EXPECT_EQ(ask(second, "exists /data"), "no");
  EXPECT_EQ(saved_hosts().size(), 1);
}

TEST(EmulatedHost, ClockRunsAtOurRate) {
  EmulatedHost host(peer_options());
  const auto ours = [] { return std::chrono::system_clock::now().time_since_epoch().count(); };
  // Each reading inside lies between two of ours, however slow the machine is.
  const int64_t before_first = ours();
  const int64_t first = std::stoll(ask(host, "clock"));
  const int64_t after_first = ours();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  const int64_t before_second = ours();
  const int64_t second = std::stoll(ask(host, "clock"));
  const int64_t after_second = ours();
  EXPECT_GT(second - first, (before_second - after_first) * 99 / 100);
  EXPECT_LT(second - first, (after_second - before_first) * 101 / 100);
  EXPECT_NEAR(first, after_first, 60e9);
}

TEST(EmulatedHost, DeliversTheLastMessageAndThenReportsTheExit) {
  EmulatedHost host(peer_options());
  host.channel().send(bytes_of("exit"));
  const EmulatedHostResult result = host.wait();
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.output, "last words\n");
  EXPECT_EQ(text_of(host.channel().receive()), "leaving");
  EXPECT_THAT([&] { host.channel().receive(); },
              ThrowsMessage<HostError>(AllOf(HasSubstr("exit code 3"), HasSubstr("last words"))));
}

TEST(EmulatedHost, ReportsTheDeathOfTheMachine) {
  EmulatedHost host(peer_options());
  EXPECT_THAT([&] { ask(host, "reboot"); },
              ThrowsMessage<HostError>(AllOf(HasSubstr("stopped"), HasSubstr("Restarting"))));
}

TEST(EmulatedHost, BootsAgainWhenTheSavedStateIsDamaged) {
  EmulatedHost earlier(peer_options());
  for (const fs::path& saved : saved_hosts()) fs::resize_file(saved / "devices", 100);
  EmulatedHost later(peer_options());
  EXPECT_EQ(ask(later, "hello"), "hello");
  EXPECT_EQ(ask(earlier, "hello"), "hello");
}

}  // namespace
}  // namespace reprise
