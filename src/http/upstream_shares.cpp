#include "http/upstream_shares.hpp"

namespace throttle::http {

UpstreamShares::Claim UpstreamShares::claim(const base::IpAddress& client, std::int64_t total) {
  constexpr int kIpv6NetworkBits = 64;
  const base::IpAddress::Bytes network = (client.is_v4() ? client : client.masked(kIpv6NetworkBits)).bytes();
  Count& held = by_client_[hash_({reinterpret_cast<const char*>(network.data()), network.size()}) % by_client_.size()];
  if (held >= kAlwaysGranted && held >= total - claimed_) return nullptr;
  ++held;
  ++claimed_;
  return {&held, Release{this}};
}

void UpstreamShares::Release::operator()(Count* held) const {
  --*held;
  --shares->claimed_;
}

}  // namespace throttle::http
