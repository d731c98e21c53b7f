#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "net/event_loop.hpp"
#include "net/socket_calls.hpp"

namespace throttle::net {

class Stream;

/// Gathers the reads and the sends that a loop's streams are ready for, so that many can share one system call.
class Transfers {
 public:
  /// A stream's number in each queue, from 1. 0 if it is not there.
  using Places = std::array<std::uint32_t, 2>;

  Transfers(EventLoop& loop, std::unique_ptr<SocketCalls> calls);

  /// Reads are made by receive_all, and sends before the loop next waits.
  void add(SocketCall::Kind kind, Stream& stream);
  /// The stream hears no more, even of a call that has been made.
  void forget(Stream& stream);

  void receive_all() { run(SocketCall::Kind::receive); }

 private:
  /// 64 KiB, and a cache line so that the buffers' starts do not compete for one place in the cache.
  using ReadBuffer = std::array<char, 65'536 + 64>;
  using ReadBuffers = std::array<ReadBuffer, SocketCalls::kMostAtOnce>;

  void run(SocketCall::Kind kind);

  std::unique_ptr<SocketCalls> calls_;
  std::array<std::vector<Stream*>, 2> queues_;  ///< By kind. Null for one that was forgotten.
  /// Only the pages that have been read into take memory.
  std::unique_ptr<ReadBuffers> buffers_ = std::make_unique_for_overwrite<ReadBuffers>();
  Deferred send_all_;
};

}  // namespace throttle::net
