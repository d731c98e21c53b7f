#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "base/clock.hpp"
#include "net/socket_calls.hpp"

struct ev_loop;

namespace throttle::net {

using Task = std::function<void()>;

/// Logs the exception that is being handled.
void log_exception() noexcept;

/// For callbacks from C, and wherever else one failure must not end the process.
template <typename Work>
void run_logging_exceptions(const Work& work) noexcept {
  try {
    work();
  } catch (...) {
    log_exception();
  }
}

class Deferred;
class Hangups;
class Timer;
class Transfers;

/// Waits for sockets and timers, and runs their callbacks on the thread that calls run(). Whatever is made with a loop
/// is used on that thread (or while the loop is not running) and destroyed before the loop. An exception from a
/// callback is logged, and the loop goes on.
class EventLoop {
 public:
  using Clock = std::function<base::Instant()>;

  /// With a `clock`, now() and the timers follow that and not the system's. Whoever moves it must wake the loop.
  /// Its streams read and send through `calls`, or without those by a system call each.
  explicit EventLoop(Clock clock = {}, std::unique_ptr<SocketCalls> calls = nullptr);
  /// Posted tasks that have not run are dropped.
  ~EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  /// Until stop(). May be called again afterwards.
  void run();

  /// From any thread, also before run(). Tasks posted earlier run first.
  void stop();

  /// From any thread. Tasks run in order, and never inside this call.
  void post(Task task);

  /// The time of this iteration: the clock is read once after each wait.
  base::Instant now() { return now_ ? *now_ : read_clock(); }

  /// Runs `task` on this loop whenever the process gets that signal. Only one loop may watch a signal.
  void on_signal(int signal, Task task);

  /// For this module's own classes.
  struct ev_loop* native() const;
  Transfers& transfers() const;
  Hangups& hangups();

 private:
  friend class Deferred;
  friend class Timer;
  struct State;

  base::Instant read_clock();

  Clock clock_;
  std::optional<base::Instant> now_;
  std::multimap<base::Millis, Timer*> clock_timers_;  ///< By when they are due. Without a clock, libev keeps them.
  std::unique_ptr<State> state_;
};

/// A task that runs once before the loop next waits, however often it was scheduled: the place to send in one go what
/// an iteration has gathered. Scheduling allocates nothing. The task may destroy its Deferred as its last act.
class Deferred {
 public:
  Deferred(EventLoop& loop, Task task) : loop_{loop}, task_{std::move(task)} {}
  ~Deferred() { cancel(); }
  Deferred(const Deferred&) = delete;
  Deferred& operator=(const Deferred&) = delete;

  void schedule();

  /// Only after the loop has looked at its sockets again, so that others get their turn.
  void schedule_next_iteration();

  void cancel();
  bool scheduled() const { return link_.next != nullptr; }

 private:
  friend class EventLoop;

  /// A place in one of the loop's queues, which are rings.
  struct Link {
    Deferred* owner = nullptr;
    Link* previous = nullptr;
    Link* next = nullptr;
  };

  void join(Link& queue);

  EventLoop& loop_;
  Task task_;
  Link link_{this};
};

}  // namespace throttle::net
