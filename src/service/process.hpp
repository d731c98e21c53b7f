#pragma once

#include <atomic>
#include <memory>
#include <string_view>

#include "net/descriptor_budget.hpp"

namespace throttle::service {

/// The cores that this process may run on, or fewer if its container's CPU quota is smaller.
int usable_cores();

/// For all of the process's listeners and upstreams.
net::DescriptorBudget& descriptor_budget();

/// Lifts the soft limit on open files to the hard one, keeps some back for that many worker threads and for reloads,
/// and keeps a closed log pipe or a limit on the size of files from ending the process.
void prepare_process(int threads);

/// Through io_uring, unless the system forbids that or THROTTLE_IO_URING is "off": then null.
/// Throws base::UsageError if that variable is neither "on" nor "off".
std::unique_ptr<net::SocketCalls> socket_calls_for_worker();

/// From its making until a loop watches SIGHUP, that signal is noted, where it would end the process.
class EarlySighup {
 public:
  EarlySighup();

  bool has_come() const { return has_come_; }

 private:
  const std::atomic<bool>& has_come_;
};

/// A waiting request's connection cannot be closed as idle, so they get fewer than clients have in all.
std::size_t descriptors_for_waiting(base::Millis now);

/// Tells systemd "READY=1" or "STOPPING=1", if it has asked through NOTIFY_SOCKET.
void notify_supervisor(std::string_view state);

/// The heap keeps what a policy and its parsing took, unless it is told to let go.
void give_back_free_memory();

}  // namespace throttle::service
