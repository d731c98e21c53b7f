#include <gtest/gtest.h>

#include "base/duration.hpp"
#include "store/memory/counter.hpp"
#include "store_memory/memory_rig.hpp"

namespace throttle::store {
namespace {

TEST(FullTable, AFloodNeitherFreesAnExhaustedClientNorSwitchesTheLimitOff) {
  for (const int max_keys : {2, 10, 100, 2500}) {
    for (const std::string_view limit : kThreeAMinute) {
      SCOPED_TRACE(testing::Message{} << limit << " in " << max_keys);
      MemoryStore store{max_keys};
      MemoryRig rig{store, limit};
      rig.admitted("A", 3);
      rig.flood(std::min(30 * max_keys, 10'000));
      EXPECT_EQ(rig.admitted("A", 1), 0);
      EXPECT_EQ(rig.admitted("newcomer", 10), 3);
      EXPECT_EQ(store.usage().keys, max_keys);
      EXPECT_GT(store.usage().evictions, 0);
    }
  }
}

TEST(FullTable, ARefusedClientOutlastsOthersThatUsedAsMuch) {
  MemoryStore store{100};
  MemoryRig rig{store, "1/1m"};
  rig.admitted("A", 2);
  rig.flood(3000);
  EXPECT_EQ(rig.admitted("A", 1), 0);
}

TEST(FullTable, ABanOutlastsAFlood) {
  MemoryStore store{100};
  MemoryRig rig{store, "3/1m"};
  rig.ban = base::kHour;
  rig.admitted("A", 4);
  rig.flood(3000, kStart + base::kMinute);
  EXPECT_EQ(rig.run(Operation::take, "A", base::Instant::at(kStart + base::kMinute)).cause, Cause::ban);
}

TEST(FullTable, NewcomersDoNotEvictEachOtherForEver) {
  MemoryStore store{20};
  MemoryRig rig{store, "3/1m"};
  for (int i = 0; i < 20; ++i) rig.admitted("refused:" + std::to_string(i), 4);
  int allowed = 0;
  for (int round = 0; round < 20; ++round) allowed += rig.admitted("B", 1) + rig.admitted("C", 1);
  EXPECT_EQ(allowed, 6);
}

TEST(FullTable, TheCountersOfOneRequestDoNotEvictEachOther) {
  MemoryStore store{1};
  const auto limits = limit::make_limits({limit::parse_limit("2/1m"), limit::parse_limit("10/1h")});
  Batch batch;
  int allowed = 0;
  for (int i = 0; i < 10; ++i) {
    batch.restart(Operation::take, base::Instant::at(kStart));
    batch.add("rule", limits, 1).key = "A";
    store.run(batch);
    allowed += batch.allowed() ? 1 : 0;
  }
  EXPECT_EQ(allowed, 2);
}

TEST(FullTable, ExpiredCountersMakeRoomWithoutCountingAsEvictions) {
  MemoryStore store{100};
  MemoryRig rig{store, "3/1m"};
  rig.flood(100);
  rig.flood(20, kStart + base::kMinute);
  EXPECT_EQ(store.usage().evictions, 0);
}

TEST(MemoryUse, GrowsWithTheKeysAndReturnsWhenTheyExpire) {
  constexpr int kKeys = 50'000;
  MemoryStore store{kKeys};
  EXPECT_EQ(store.usage().bytes, 0);
  MemoryRig rig{store, "3/1m"};
  rig.flood(kKeys);
  EXPECT_EQ(store.usage().keys, kKeys);
  EXPECT_EQ(store.usage().evictions, 0);
  EXPECT_LE(store.usage().bytes, 28 * kKeys);
  for (int i = 0; i < kKeys; ++i) ASSERT_EQ(rig.take("one-off:" + std::to_string(i)).remaining, 1);

  for (int second = 0; second < 8; ++second) store.sweep(base::Instant::at(kStart + base::kMinute));
  EXPECT_EQ(store.usage().keys, 0);
  EXPECT_EQ(store.usage().bytes, 0);
}

TEST(MemoryUse, ForgettingAKeyLeavesEveryOtherWhereItCanBeFound) {
  MemoryStore store{1000};
  MemoryRig rig{store, "3/1m sliding"};
  for (int i = 0; i < 1000; ++i) rig.take(std::to_string(i));
  for (int i = 0; i < 1000; ++i) rig.take(std::to_string(i), kStart + 1);
  for (int i = 0; i < 1000; i += 2) rig.run(Operation::reset, std::to_string(i), base::Instant::at(kStart + 1));
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(rig.take(std::to_string(i), kStart + 2).remaining, i % 2 == 0 ? 2 : 0) << i;
}

TEST(MemoryUse, SlidingWindowsPastTheirBudgetTurnStricterNotLarger) {
  Budget budget{.max_log_bytes = 0};
  Logs logs{budget};
  Slot slot{};
  const limit::Limit limit = limit::parse_limit("3/1m sliding");
  limit::Quota quota;
  for (const base::Millis at : {0, 10, 20})
    spend_on_slot(limit, slot, logs, base::Instant::at(kStart + at), {1}, quota);
  check_slot(limit, slot, logs, base::Instant::at(kStart + 20), {1}, quota);
  EXPECT_EQ(quota.wait, base::kMinute);
  EXPECT_EQ(budget.log_bytes, 0);
}

}  // namespace
}  // namespace throttle::store
