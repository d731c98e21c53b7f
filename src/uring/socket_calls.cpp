#include "uring/socket_calls.hpp"

#include <liburing.h>

#include <algorithm>

namespace throttle::uring {
namespace {

using net::SocketCall;

class RingCalls final : public net::SocketCalls {
 public:
  // SUBMIT_ALL came with Linux 5.18, so it also turns away the kernels whose socket calls were still young.
  RingCalls() : is_open_{io_uring_queue_init(kMostAtOnce, &ring_, IORING_SETUP_SUBMIT_ALL) == 0} {}
  ~RingCalls() override { close(); }

  bool is_open() const { return is_open_; }

  void make(SocketCall::Kind kind, std::span<SocketCall> calls) override {
    // A lone call is cheaper without the ring.
    const std::size_t made = is_open_ && calls.size() > 1 ? submit(kind, calls) : 0;
    SocketCalls::make(kind, calls.subspan(made));
  }

 private:
  /// Returns how many the kernel took. With MSG_DONTWAIT each is over by then, and none is left waiting for its socket.
  std::size_t submit(SocketCall::Kind kind, std::span<SocketCall> calls) {
    for (SocketCall& call : calls) {
      io_uring_sqe* const entry = io_uring_get_sqe(&ring_);
      if (kind == SocketCall::Kind::send) {
        io_uring_prep_send(entry, call.descriptor, call.bytes.data(), call.bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      } else {
        io_uring_prep_recv(entry, call.descriptor, call.bytes.data(), call.bytes.size(), MSG_DONTWAIT);
      }
      io_uring_sqe_set_data(entry, &call);
    }
    const auto taken = static_cast<std::size_t>(std::max(io_uring_submit(&ring_), 0));
    for (std::size_t left = taken; left > 0;) {
      io_uring_cqe* completion = nullptr;
      if (io_uring_wait_cqe(&ring_, &completion) != 0) continue;  // A signal came.
      static_cast<SocketCall*>(io_uring_cqe_get_data(completion))->result = completion->res;
      io_uring_cqe_seen(&ring_, completion);
      --left;
    }
    // The rest cannot be taken out of the ring again, and must not be made later.
    if (taken < calls.size()) close();
    return taken;
  }

  void close() {
    if (is_open_) io_uring_queue_exit(&ring_);
    is_open_ = false;
  }

  io_uring ring_{};
  bool is_open_;
};

}  // namespace

std::unique_ptr<net::SocketCalls> open_socket_calls() {
  auto calls = std::make_unique<RingCalls>();
  if (!calls->is_open()) return nullptr;
  return calls;
}

}  // namespace throttle::uring
