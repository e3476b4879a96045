// GoogleTest tests of a cache that fills itself once. Only `Cache.FillsOnce` is flaky.
#include <gtest/gtest.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace {

class Cache {
 public:
  void use() {
    if (is_filled()) return;
    const std::scoped_lock lock(mutex_);
    ++fills;
  }

  int fills = 0;

 private:
  bool is_filled() {
    const std::scoped_lock lock(mutex_);
    return fills > 0;
  }

  std::mutex mutex_;
};

TEST(CacheDeathTest, AbortIsExpected) { EXPECT_DEATH(abort(), ""); }

TEST(Cache, WaiterIsWoken) {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_ready = false;
  std::thread waker([&] {
    const std::scoped_lock lock(mutex);
    is_ready = true;
    changed.notify_one();
  });
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return is_ready; });
  lock.unlock();
  waker.join();
  EXPECT_TRUE(is_ready);
}

TEST(Cache, FillsOnce) {
  Cache cache;
  std::thread other([&] { cache.use(); });
  cache.use();
  other.join();
  EXPECT_EQ(cache.fills, 1);
}

}  // namespace
