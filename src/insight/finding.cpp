#include "insight/finding.hpp"

#include <algorithm>

namespace throttle::insight {

bool addresses_unreliable(std::span<const Finding> findings) {
  return std::ranges::any_of(findings, [](const Finding& finding) {
    return finding.code == code::kUntrustedProxy || finding.code == code::kProxyAsClient ||
           finding.code == code::kBalancerAsClient;
  });
}

}  // namespace throttle::insight
