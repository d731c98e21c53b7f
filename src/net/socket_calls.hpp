#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace throttle::net {

/// One recv or send. It never blocks, and never raises SIGPIPE.
struct SocketCall {
  enum class Kind : std::uint8_t { receive, send };

  int descriptor = -1;
  std::span<char> bytes;
  std::ptrdiff_t result = 0;  ///< How many were moved, or an errno value negated.
};

/// Makes each call with a system call of its own, which works everywhere.
class SocketCalls {
 public:
  static constexpr std::size_t kMostAtOnce = 32;

  SocketCalls() = default;
  SocketCalls(const SocketCalls&) = delete;
  SocketCalls& operator=(const SocketCalls&) = delete;
  virtual ~SocketCalls() = default;

  /// All have their results when it returns, and the system holds on to nothing.
  virtual void make(SocketCall::Kind kind, std::span<SocketCall> calls);
};

}  // namespace throttle::net
