#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/field.hpp"

namespace throttle::http {

/// Why an exchange cannot go on, as the client is told. The default is no fault.
struct Fault {
  int status = 0;
  std::string_view message;

  explicit operator bool() const { return status != 0; }
};

constexpr std::array<base::Field, 2> uncached_headers(std::string_view content_type) {
  return {{{"Content-Type", content_type}, {"Cache-Control", "no-store"}}};
}

inline constexpr auto kJsonHeaders = uncached_headers("application/json");

/// A fault as it goes on the wire.
struct FaultReply {
  int status = 0;
  std::array<base::Field, 2> headers;
  std::string body;
};

inline constexpr Fault kTargetTooLong{414, "The request's target is too long."};
inline constexpr Fault kHeadTooLarge{431, "The request's headers are too large."};
inline constexpr Fault kNoConnect{501, "CONNECT is not supported."};
inline constexpr Fault kMalformedBody{400, "The request's chunked body is malformed."};
inline constexpr Fault kUnfinishedRequest{400, "The connection ended in the middle of the request."};
inline constexpr Fault kSlowRequest{408, "The request took too long to arrive."};
inline constexpr Fault kBodyTooLarge{413, "The request's body is too large."};

}  // namespace throttle::http
