#include "net/socket_calls.hpp"

#include <sys/socket.h>

#include <cerrno>

namespace throttle::net {

void SocketCalls::make(SocketCall::Kind kind, std::span<SocketCall> calls) {
  for (auto& [descriptor, bytes, result] : calls) {
    result = kind == SocketCall::Kind::send ? send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL)
                                            : recv(descriptor, bytes.data(), bytes.size(), 0);
    if (result < 0) result = -errno;
  }
}

}  // namespace throttle::net
