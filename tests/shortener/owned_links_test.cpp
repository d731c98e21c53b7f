#include <future>

#include "scratch_database.hpp"

namespace throttle::shortener {
namespace {

SHORTENER_DATABASE_SUITE(Links);

TEST_P(Links, AreFoundAsTheyWereAdded) {
  const auto added =
      alice(7).add({.code = "talk", .url = "https://example.com", .title = R"('"\ 講演)", .expires_at = 9});
  ASSERT_TRUE(added);
  EXPECT_EQ(added->created_at, 7);
  EXPECT_EQ(alice().find("talk"), added);
}

TEST_P(Links, CodesDifferByLetterCase) {
  EXPECT_EQ(add_link(alice(), "abCD").code, "abCD");
  EXPECT_EQ(add_link(alice(), "ABcd").code, "ABcd");
  EXPECT_EQ(add_link(alice(), "abCD").code, "");
  EXPECT_EQ(find_target(database(), "ABcd").url, "https://example.com/ABcd");
  EXPECT_FALSE(find_target(database(), "abcd").exists());
}

TEST_P(Links, AGeneratedCodeThatIsUsedRetiredOrReservedIsDrawnAgain) {
  add_link(bob(), "inUse1");
  add_link(alice(), "wasMy1");
  alice().remove("wasMy1");
  const std::vector<std::string> draws{"inUse1", "wasMy1", "Static", "fresh1"};
  std::size_t drawn = 0;
  const auto link = alice().add({.url = "https://example.com"}, [&] { return draws.at(drawn++); });
  EXPECT_EQ(link.value_or(Link{}).code, "fresh1");
}

TEST_P(Links, OnlyItsOwnerGetsACodeAgain) {
  add_link(alice(), "deleted");
  add_link(alice(), "swept", 100);
  add_link(alice(), "expired", 200);
  EXPECT_TRUE(alice().remove("deleted"));
  remove_expired_links(database(), 100 + kExpiredLinksStay, 10);
  for (const char* code : {"deleted", "swept", "expired"}) EXPECT_EQ(add_link(bob(200), code).code, "");
  EXPECT_TRUE(alice(200).find("expired"));
  for (const char* code : {"deleted", "swept", "expired"}) EXPECT_EQ(add_link(alice(200), code).code, code);
}

TEST_P(Links, OfTwoWhoRaceForCodesOneGetsEach) {
  const auto claim_all = [](const std::unique_ptr<Database>& connection, OwnerId owner) {
    connection->set_lock_timeout(base::kMinute);
    int won = 0;
    for (int i = 0; i < 20; ++i) won += add_link({*connection, owner, 0}, std::to_string(i)).id != 0 ? 1 : 0;
    return won;
  };
  const auto first = open_database(location, Workload::bulk);
  const auto second = open_database(location, Workload::bulk);
  auto by_alice = std::async(std::launch::async, [&] { return claim_all(first, kAlice); });
  const int by_bob = claim_all(second, kBob);
  EXPECT_EQ(by_alice.get() + by_bob, 20);
}

TEST_P(Links, NoOwnerReadsOrChangesAnothers) {
  const Link live = add_link(alice(), "live");
  const Link expired = add_link(alice(), "expired", 100);
  for (const Link& link : {live, expired}) {
    EXPECT_FALSE(bob(100).find(link.code, link.id));
    EXPECT_FALSE(bob(100).edit(link.code, {.url = "https://example.org"}, link.id));
    EXPECT_FALSE(bob(100).remove(link.code, link.id));
    EXPECT_EQ(codes_of(bob(100).list({.text = link.code, .expired = link == expired})), "");
    EXPECT_EQ(alice(100).find(link.code), link);
  }
}

TEST_P(Links, AnEditChangesOnlyWhatItGives) {
  Link link = add_link(alice(), "talk", 100);
  link.title = "Slides";
  EXPECT_EQ(alice(1).edit("talk", {.title = link.title}), link);
  link.url = "https://example.org";
  EXPECT_EQ(alice(2).edit("talk", {.url = link.url}), link);
  link.expires_at.reset();
  EXPECT_EQ(alice(3).edit("talk", {.expires_at = std::make_optional(link.expires_at)}), link);
  EXPECT_EQ(alice(4).find("talk"), link);
  EXPECT_EQ(codes_of(alice().list({.text = "slides"})), "talk");
  alice().edit("talk", {.title = ""});
  EXPECT_EQ(codes_of(alice().list({.text = "slides"})), "");
}

TEST_P(Links, AnIdProtectsANewerLinkOfTheSameCode) {
  const Link old = add_link(alice(), "promo", 100);
  const Link newer = add_link(alice(100), "promo");
  EXPECT_FALSE(alice(100).edit("promo", {.title = "Old"}, old.id));
  EXPECT_FALSE(alice(100).remove("promo", old.id));
  EXPECT_EQ(alice(100).find("promo"), newer);
  EXPECT_TRUE(alice(100).remove("promo", newer.id));
}

TEST_P(Links, ExpiredOnesStayForThirtyDays) {
  add_link(alice(), "revived", 100);
  const Link deleted = add_link(alice(), "deleted", 100);
  add_link(alice(), "left", 100);
  add_link(alice(), "never");
  EXPECT_EQ(codes_of(alice(99).list({})), "never left deleted revived");
  EXPECT_EQ(codes_of(alice(99).list({.expired = true})), "");
  EXPECT_EQ(codes_of(alice(100).list({})), "never");
  EXPECT_EQ(codes_of(alice(100).list({.expired = true})), "left deleted revived");

  const base::Millis last = 99 + 30 * base::kDay;
  remove_expired_links(database(), last, 10);
  EXPECT_TRUE(alice(last).edit("revived", {.expires_at = last + 100}));
  EXPECT_FALSE(alice(last).remove("deleted"));
  EXPECT_TRUE(alice(last).remove("deleted", deleted.id));
  EXPECT_EQ(codes_of(alice(last).list({})), "never revived");
  EXPECT_EQ(codes_of(alice(last).list({.expired = true})), "left");
  EXPECT_EQ(codes_of(alice(last + 1).list({.expired = true})), "");
  EXPECT_FALSE(alice(last + 1).find("left"));
}

TEST_P(Links, ThoseLongExpiredAreRemovedAFewAtATime) {
  for (const char* code : {"old1", "old2", "old3"}) add_link(alice(), code, 100);
  add_link(alice(), "later", 101);
  add_link(alice(), "never");
  for (const int left : {3, 2, 2}) {
    remove_expired_links(database(), 100 + kExpiredLinksStay, 2);
    EXPECT_EQ(rows_of("links"), left);
  }
}

TEST_P(Links, ASearchIsLiteralAndIgnoresLetterCase) {
  alice().add({.code = "Big_Sale", .url = "https://example.com/Offers?a=1", .title = "50% off"});
  alice().add({.code = "street", .url = "https://example.org/", .title = "Große Straße, ΟΔΟΣ, Улица"});
  alice().add({.code = "books", .url = "https://xn--bcher-kva.example/%C3%89t%C3%A9%00%FF", .title = R"(a\b 'c' 書)"});
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "books street Big_Sale"},
      {"g_sA", "Big_Sale"},
      {"COM/offers?A", "Big_Sale"},
      {"0% OFF", "Big_Sale"},
      {"_", "Big_Sale"},
      {"%", "books Big_Sale"},
      {"e%e", ""},
      {"s.reet", ""},
      {"STRASSE", "street"},
      {"οδος", "street"},
      {"УЛИЦА", "street"},
      {R"(a\b 'C')", "books"},
      {"書", "books"},
      {"BÜCHER", "books"},
      {"e\u0301te\u0301", "books"},
      {"%c3%89", "books"},
      {std::string{"street\0", 7}, ""},
      {"street\xff", ""},
  };
  for (const auto& [text, codes] : cases) EXPECT_EQ(codes_of(alice().list({.text = text})), codes) << text;
}

TEST_P(Links, ASearchComesInPages) {
  for (const char* code : {"hit1", "miss", "hit2", "hit3"}) add_link(alice(), code);
  const std::vector<Link> first = alice().list({.text = "hit", .count = 2});
  ASSERT_EQ(codes_of(first), "hit3 hit2");
  EXPECT_EQ(codes_of(alice().list({.text = "hit", .before = first.back().id, .count = 2})), "hit1");
}

}  // namespace
}  // namespace throttle::shortener
