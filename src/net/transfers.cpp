#include "net/transfers.hpp"

#include <utility>

#include "net/stream.hpp"

namespace throttle::net {

Transfers::Transfers(EventLoop& loop, std::unique_ptr<SocketCalls> calls)
    : calls_{std::move(calls)}, send_all_{loop, [this] { run(SocketCall::Kind::send); }} {}

void Transfers::add(SocketCall::Kind kind, Stream& stream) {
  const auto which = static_cast<std::size_t>(kind);
  if (stream.places_[which] != 0) return;
  queues_[which].push_back(&stream);
  stream.places_[which] = static_cast<std::uint32_t>(queues_[which].size());
  if (kind == SocketCall::Kind::send) send_all_.schedule();
}

void Transfers::forget(Stream& stream) {
  for (std::size_t which = 0; which < queues_.size(); ++which) {
    if (const std::size_t place = std::exchange(stream.places_[which], 0)) queues_[which][place - 1] = nullptr;
  }
}

void Transfers::run(SocketCall::Kind kind) {
  const auto which = static_cast<std::size_t>(kind);
  const bool sends = kind == SocketCall::Kind::send;
  std::vector<Stream*>& queue = queues_[which];
  for (std::size_t next = 0; next < queue.size();) {
    std::array<SocketCall, SocketCalls::kMostAtOnce> calls;
    std::array<std::size_t, SocketCalls::kMostAtOnce> callers;
    std::size_t count = 0;
    for (; next < queue.size() && count < calls.size(); ++next) {
      Stream* const stream = queue[next];
      if (stream == nullptr) continue;
      if (!(sends ? stream->writing_ : stream->reading_)) {
        stream->places_[which] = 0;
        continue;
      }
      calls[count].descriptor = stream->socket_.descriptor();
      calls[count].bytes = sends ? stream->due() : std::span<char>{(*buffers_)[count]};
      callers[count++] = next;
    }
    calls_->make(kind, std::span{calls}.first(count));
    for (std::size_t at = 0; at < count; ++at) {
      // One stream's handler may have closed another.
      Stream* const stream = queue[callers[at]];
      if (stream == nullptr) continue;
      stream->places_[which] = 0;
      run_logging_exceptions([&] { stream->finish(kind, calls[at]); });
    }
  }
  queue.clear();
}

}  // namespace throttle::net
