#include "http/upstream_shares.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace throttle::http {
namespace {

std::vector<UpstreamShares::Claim> claim_all(UpstreamShares& shares, const char* client, std::int64_t total) {
  std::vector<UpstreamShares::Claim> claims;
  while (auto claim = shares.claim(base::IpAddress::parse(client).value(), total)) claims.push_back(std::move(claim));
  return claims;
}

TEST(UpstreamShares, ANetworkGetsHalfAndAgainWhatItHasGivenBack) {
  UpstreamShares shares;
  auto claims = claim_all(shares, "2001:db8::1", 100);
  EXPECT_EQ(claims.size(), 50);
  EXPECT_EQ(claim_all(shares, "2001:db8::2", 100).size(), 0);
  claims.resize(20);
  EXPECT_EQ(claim_all(shares, "2001:db8::2", 100).size(), 30);
}

TEST(UpstreamShares, AFewAreGrantedThoughNoneAreLeft) {
  UpstreamShares shares;
  EXPECT_EQ(claim_all(shares, "203.0.113.7", 0).size(), UpstreamShares::kAlwaysGranted);
}

}  // namespace
}  // namespace throttle::http
