#pragma once

#include <memory>

#include "net/socket_calls.hpp"

// A module of its own, so that the library, whose loops have a socket or two, does not link liburing.
namespace throttle::uring {

/// Makes many calls in one system call, through io_uring. Null where the system has none or forbids it, as Docker does.
std::unique_ptr<net::SocketCalls> open_socket_calls();

}  // namespace throttle::uring
