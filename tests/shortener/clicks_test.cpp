#include "scratch_database.hpp"
#include "shortener/database/bulk.hpp"
#include "shortener/storage/click_buffer.hpp"

namespace throttle::shortener {
namespace {

using Days = std::vector<DayClicks>;
using Referrers = std::vector<ReferrerClicks>;

LinkStats stats_of(Database& database, std::string_view code, OwnerId owner = 2) {
  return find_stats(database, owner, code, 0).value_or(LinkStats{.clicks = -1});
}

SHORTENER_DATABASE_SUITE(Clicks);

TEST_P(Clicks, AreCountedByDayAndReferrerOverThreadsAndWrites) {
  const LinkId link = add_link(alice(), "talk").id;
  const LinkId other = add_link(alice(), "other").id;
  ClickBuffer buffer;
  ClickBuffer::Tally& one = buffer.add_tally();
  ClickBuffer::Tally& another = buffer.add_tally();
  one.count(link, base::kDay - 1, "b.example");
  one.count(link, base::kDay, "b.example");
  another.count(link, base::kDay, "b.example");
  another.count(other, 0, "c.example");
  buffer.write(database(), 0);
  one.count(link, 2 * base::kDay - 1, "a.example");
  one.count(link, 5 * base::kDay);
  one.count(link, base::kDay, "b.example");
  buffer.write(database(), 0);
  buffer.write(database(), 0);

  const LinkStats stats = stats_of(database(), "talk");
  EXPECT_EQ(stats.clicks, 6);
  EXPECT_EQ(stats.days, (Days{{0, 1}, {base::kDay, 4}, {5 * base::kDay, 1}}));
  EXPECT_EQ(stats.referrers, (Referrers{{"b.example", 4}, {"a.example", 1}}));
  EXPECT_EQ(alice().edit("talk", {.url = "https://example.org"}).value_or(Link{}).clicks, 6);
  EXPECT_EQ(stats_of(database(), "talk").days, stats.days);
  EXPECT_FALSE(find_stats(database(), kBob, "talk", 0));
}

TEST_P(Clicks, AReportThatIsSentAgainCountsOnce) {
  const LinkId link = add_link(alice(), "talk").id;
  const ClickReport first{.writer = -7, .sequence = 1, .days = {{link, 0, 1}}, .referrers = {{link, "a.example", 1}}};
  const ClickReport second{.writer = -7, .sequence = 2, .days = {{link, 0, 10}}};
  const ClickReport anothers{.writer = 8, .sequence = 1, .days = {{link, 0, 100}}};
  for (const ClickReport& report : {first, first, second, anothers, second, first}) add_clicks(database(), report, 0);
  EXPECT_EQ(clicks_of(alice(), "talk"), 111);
  EXPECT_EQ(stats_of(database(), "talk").referrers, (Referrers{{"a.example", 1}}));
}

TEST_P(Clicks, OutliveAFailedWrite) {
  const LinkId link = add_link(alice(), "code").id;
  ClickBuffer buffer;
  ClickBuffer::Tally& tally = buffer.add_tally();
  {
    const auto other = open_database(location);
    other->set_lock_timeout(0);
    const Transaction locked{database()};
    for (int i = 0; i < 2; ++i) {
      tally.count(link, 0);
      EXPECT_THROW(buffer.write(*other, 0), DatabaseError);
    }
  }
  buffer.write(database(), 0);
  EXPECT_EQ(clicks_of(alice(), "code"), 2);
}

TEST_P(Clicks, ALinkMadeAgainInheritsNone) {
  const LinkId first = add_link(alice(), "again").id;
  ClickBuffer buffer;
  ClickBuffer::Tally& tally = buffer.add_tally();
  tally.count(first, 0, "a.example");
  buffer.write(database(), 0);
  tally.count(first, 0, "a.example");
  tally.count(add_link(alice(), "other").id, 0, "a.example");
  alice().remove("again");
  add_link(alice(), "again");
  buffer.write(database(), 0);
  EXPECT_EQ(clicks_of(alice(), "again"), 0);
  for (const char* table : {"clicks", "daily_clicks", "referrers"}) EXPECT_EQ(rows_of(table), 1) << table;
}

TEST_P(Clicks, AFloodOfReferrersIsBoundedAndHidesNoRealOne) {
  const LinkId link = add_link(alice(), "talk").id;
  ClickBuffer buffer;
  ClickBuffer::Tally& tally = buffer.add_tally();
  for (int i = 1; i <= 5000; ++i) {
    tally.count(link, 0, std::to_string(i) + ".example");
    if (i > 2500 && i % 50 == 0) tally.count(link, 0, "real.example");
    if (i % 1000 != 0) continue;
    buffer.write(database(), 0);
    EXPECT_LE(rows_of("referrers"), 200);
  }
  const LinkStats stats = stats_of(database(), "talk");
  EXPECT_EQ(stats.days, (Days{{0, 5050}}));
  ASSERT_EQ(stats.referrers.size(), 100);
  EXPECT_EQ(stats.referrers.front(), (ReferrerClicks{"real.example", 50}));
}

TEST_P(Clicks, AFloodOverManyLinksIsBoundedInTheBuffer) {
  const std::string long_host(240, 'a');
  ClickBuffer buffer;
  ClickBuffer::Tally& tally = buffer.add_tally();
  std::vector<Link> links(1000);
  for (std::size_t i = 0; i < links.size(); ++i) links[i].code = std::to_string(i);
  import_links(database(), kAlice, links);
  for (int i = 0; i < 10'000; ++i) tally.count(1 + i % 1000, 0, long_host + std::to_string(i));
  buffer.write(database(), 0);
  EXPECT_LT(rows_of("referrers") * long_host.size(), ClickBuffer::Tally::kReferrerBytes);
  EXPECT_EQ(rows_of("clicks WHERE total = 10"), 1000);
}

TEST_P(Clicks, MoreThanFitOneReportAreAllWritten) {
  const LinkId first = add_link(alice(), "first").id;
  const LinkId second = add_link(alice(), "second").id;
  ClickBuffer buffer;
  ClickBuffer::Tally& tally = buffer.add_tally();
  for (LinkId link = first; link < first + 26'000; ++link) tally.count(link, 0);
  tally.count(second, 0, "a.example");
  buffer.write(database(), 0);
  EXPECT_EQ(database().query_integer("SELECT sequence FROM click_writers"), 2);
  EXPECT_EQ(clicks_of(alice(), "first"), 1);
  EXPECT_EQ(stats_of(database(), "second").referrers, (Referrers{{"a.example", 1}}));
}

}  // namespace
}  // namespace throttle::shortener
