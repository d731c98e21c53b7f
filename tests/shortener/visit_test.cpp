#include "shortener/link/visit.hpp"

#include <gtest/gtest.h>

namespace throttle::shortener {
namespace {

bool is_preview_with(base::Field header) { return is_preview({&header, 1}); }

TEST(Visit, ByAChatOrACrawlerIsAPreview) {
  for (const char* agent : {
           "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
           "Slackbot-LinkExpanding",
           "facebookexternalhit/1.1",
           "WhatsApp/2.23.20.0 A",
           "TelegramBot (like TwitterBot)",
           "Twitterbot/1.0",
           "Mozilla/5.0 (compatible; Discordbot/2.0)",
           "LinkedInBot/1.0 (compatible; Mozilla/5.0)",
           "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
           "Mozilla/5.0 (compatible; Bluesky Cardyb/1.1; +mailto:support@bsky.app)",
           "http.rb/5.2.0 (Mastodon/4.3.2; +https://mastodon.social/)",
           "Mozilla/5.0 (compatible; kakaotalk-scrap/1.0)",
           "meta-externalagent/1.1",
           "Mozilla/5.0 (compatible; Googlebot/2.1)",
       }) {
    EXPECT_TRUE(is_preview_with({"User-Agent", agent})) << agent;
  }
}

TEST(Visit, InAnAppsOwnBrowserIsAClick) {
  const std::string browser =
      "Mozilla/5.0 (Linux; Android 14; wv) AppleWebKit/537.36 Chrome/128.0 Mobile Safari/537.36 ";
  for (const char* app :
       {"", "WhatsApp/2.24.19", "[FB_IAB/FB4A;FBAV/470.0]", "Instagram 307.0", "Telegram-Android/11.2", "Slack/4.41",
        "discord/1.0", "[LinkedInApp]", "[Pinterest/Android]", "KAKAOTALK 10.8"}) {
    EXPECT_FALSE(is_preview_with({"User-Agent", browser + app})) << app;
  }
  for (const char* agent : {"", "curl/8.5.0", "Mozilla/5.0 (Linux; Android 10; CUBOT_X30) Chrome/128.0"}) {
    EXPECT_FALSE(is_preview_with({"User-Agent", agent})) << agent;
  }
}

TEST(Visit, ThatABrowserMakesInAdvanceIsAPreview) {
  EXPECT_TRUE(is_preview_with({"sec-purpose", "prefetch;prerender"}));
  EXPECT_TRUE(is_preview_with({"Purpose", "prefetch"}));
  EXPECT_TRUE(is_preview_with({"X-Purpose", "preview"}));
  EXPECT_TRUE(is_preview_with({"X-Moz", "prefetch"}));
}

TEST(Visit, TellsOnlyTheHostOfItsReferrer) {
  const auto host_of = [](std::string_view referrer) {
    const base::Field header{"Referer", referrer};
    std::string host = "of the last visit";
    assign_referrer_host(host, {&header, 1});
    return host;
  };
  EXPECT_EQ(host_of("https://ada:secret@News.Example.org.:8443/inbox?user=ada"), "news.example.org");
  EXPECT_EQ(host_of("https://example.org?from=a@b"), "example.org");
  EXPECT_EQ(host_of("android-app://com.google.android.gm/"), "com.google.android.gm");
  for (const char* other : {"", "example.org", "/page", "about:blank", "https://", "https://<b>/", "https://\xff/"}) {
    EXPECT_EQ(host_of(other), "") << other;
  }
  EXPECT_EQ(host_of(std::string{"https://a"} + '\0' + 'b'), "");
  EXPECT_EQ(host_of("https://" + std::string(254, 'a')), "");
}

}  // namespace
}  // namespace throttle::shortener
