#include "service/process.hpp"

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/un.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "net/socket.hpp"
#include "net/socket_address.hpp"
#include "uring/socket_calls.hpp"

namespace throttle::service {
namespace {

std::atomic<bool> sighup_has_come{false};

}  // namespace

int usable_cores() {
  cpu_set_t allowed;
  std::int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream{"/sys/fs/cgroup/cpu.max"} >> quota >> period && period > 0) {
    cores = std::clamp<std::int64_t>((quota + period - 1) / period, 1, cores);
  }
  return static_cast<int>(cores);
}

net::DescriptorBudget& descriptor_budget() {
  static net::DescriptorBudget budget;
  return budget;
}

void prepare_process(int threads) {
  constexpr std::int64_t kForFiles = 32;
  constexpr std::int64_t kForEachThread = 7;  // Its loop and ring, name lookups and Redis.
  descriptor_budget().keep_back(kForFiles + kForEachThread * threads);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

std::unique_ptr<net::SocketCalls> socket_calls_for_worker() {
  const char* const variable = std::getenv("THROTTLE_IO_URING");
  const std::string choice = base::lower_cased(variable != nullptr ? variable : "");
  if (choice == "off") return nullptr;
  if (choice.empty() || choice == "on") return uring::open_socket_calls();
  throw base::UsageError{"THROTTLE_IO_URING must be on or off, not \"" + base::printable(variable) + '"'};
}

EarlySighup::EarlySighup() : has_come_{sighup_has_come} {
  static_cast<void>(std::signal(SIGHUP, [](int /*signal*/) { sighup_has_come = true; }));
}

std::size_t descriptors_for_waiting(base::Millis now) {
  const std::int64_t for_clients = descriptor_budget().ceiling(net::DescriptorBudget::Use::client, now);
  return static_cast<std::size_t>(for_clients - for_clients / 8);
}

void notify_supervisor(std::string_view state) {
  const char* const variable = std::getenv("NOTIFY_SOCKET");
  std::string path = variable != nullptr ? variable : "";
  if (path.empty() || path.size() >= sizeof(sockaddr_un::sun_path)) return;
  if (path.front() == '@') path.front() = '\0';
  net::SocketAddress address = net::SocketAddress::of(path);
  const net::Socket sender{socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  sendto(sender.descriptor(), state.data(), state.size(), MSG_NOSIGNAL, address.get(),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

void give_back_free_memory() { malloc_trim(0); }

}  // namespace throttle::service
