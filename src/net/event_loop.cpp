#include "net/event_loop.hpp"

#include <ev.h>

#include <cerrno>
#include <list>
#include <mutex>
#include <system_error>
#include <utility>
#include <vector>

#include "base/log.hpp"
#include "base/text.hpp"
#include "net/hangups.hpp"
#include "net/timer.hpp"
#include "net/transfers.hpp"

namespace throttle::net {

void log_exception() noexcept {
  try {
    try {
      throw;
    } catch (const std::exception& error) {
      base::log_error("internal error: " + base::printable(error.what()));
    } catch (...) {
      base::log_error("internal error");
    }
  } catch (...) {
    // There is not even memory for the message.
  }
}

struct EventLoop::State {
  struct Signal {
    ev_signal watcher{};
    Task task;
  };

  static EventLoop& owner_of(struct ev_loop* loop) { return *static_cast<EventLoop*>(ev_userdata(loop)); }
  static State& of(struct ev_loop* loop) { return *owner_of(loop).state_; }

  void run_posted() {
    std::vector<Task> tasks;
    {
      const std::scoped_lock lock{mutex};
      tasks.swap(posted);
    }
    for (const Task& task : tasks) run_logging_exceptions(task);
  }

  void run_deferred() const {
    while (Deferred* const due = deferred.next->owner) {
      due->cancel();
      run_logging_exceptions(due->task_);
    }
  }

  void begin_next_iteration() {
    ev_idle_stop(loop.get(), &no_waiting);
    while (Deferred* const due = postponed.next->owner) {
      due->cancel();
      due->schedule();
    }
    // Last, since what its handlers postpone is for the iteration after this one.
    transfers->receive_all();
  }

  std::unique_ptr<struct ev_loop, void (*)(struct ev_loop*)> loop{
      ev_loop_new(EVFLAG_NOENV | EVFLAG_NOSIGMASK | EVFLAG_NOTIMERFD | (ev_recommended_backends() & EVBACKEND_EPOLL)),
      ev_loop_destroy};
  ev_async wakeup{};
  ev_prepare before_wait{};
  ev_idle no_waiting{};
  ev_check after_wait{};
  std::list<Signal> signals;
  Deferred::Link deferred{nullptr, &deferred, &deferred};
  Deferred::Link postponed{nullptr, &postponed, &postponed};
  std::unique_ptr<Transfers> transfers;
  std::unique_ptr<Hangups> hangups;
  std::mutex mutex;
  std::vector<Task> posted;
};

EventLoop::EventLoop(Clock clock, std::unique_ptr<SocketCalls> calls)
    : clock_{std::move(clock)}, state_{std::make_unique<State>()} {
  if (!state_->loop) throw std::system_error{errno, std::generic_category(), "cannot make an event loop"};
  state_->transfers = std::make_unique<Transfers>(*this, calls ? std::move(calls) : std::make_unique<SocketCalls>());
  ev_set_userdata(native(), this);
  ev_set_loop_release_cb(native(), nullptr, [](struct ev_loop* loop) noexcept { State::owner_of(loop).now_.reset(); });
  ev_async_init(&state_->wakeup, [](struct ev_loop* loop, ev_async*, int) { State::of(loop).run_posted(); });
  ev_async_start(native(), &state_->wakeup);
  ev_prepare_init(&state_->before_wait, [](struct ev_loop* loop, ev_prepare*, int) {
    EventLoop& self = State::owner_of(loop);
    if (self.clock_) Timer::run_due(self);
    State::of(loop).run_deferred();
  });
  ev_prepare_start(native(), &state_->before_wait);
  ev_idle_init(&state_->no_waiting, [](struct ev_loop*, ev_idle*, int) {});
  ev_check_init(&state_->after_wait,
                [](struct ev_loop* loop, ev_check*, int) { State::of(loop).begin_next_iteration(); });
  // After the sockets' callbacks, which say whose reads are to be made.
  ev_set_priority(&state_->after_wait, EV_MINPRI);
  ev_check_start(native(), &state_->after_wait);
}

EventLoop::~EventLoop() {
  // A task may own things that were made with this loop.
  state_->posted.clear();
  for (State::Signal& signal : state_->signals) ev_signal_stop(native(), &signal.watcher);
  state_->signals.clear();
  state_->hangups.reset();
}

void EventLoop::run() {
  ev_run(native(), 0);
  now_.reset();
  state_->run_deferred();
}

void EventLoop::stop() {
  post([this] { ev_break(native(), EVBREAK_ALL); });
}

void EventLoop::post(Task task) {
  // Wakes the loop under the lock, so that the task cannot end the loop's life before this call is done with it.
  const std::scoped_lock lock{state_->mutex};
  state_->posted.push_back(std::move(task));
  ev_async_send(native(), &state_->wakeup);
}

base::Instant EventLoop::read_clock() {
  if (clock_) return clock_();
  if (ev_depth(native()) == 0) return base::now();
  return now_.emplace(base::now());
}

void EventLoop::on_signal(int signal, Task task) {
  State::Signal& added = state_->signals.emplace_back(State::Signal{.task = std::move(task)});
  ev_signal_init(
      &added.watcher,
      [](struct ev_loop*, ev_signal* watcher, int) { run_logging_exceptions(*static_cast<Task*>(watcher->data)); },
      signal);
  added.watcher.data = &added.task;
  ev_signal_start(native(), &added.watcher);
}

struct ev_loop* EventLoop::native() const { return state_->loop.get(); }

Transfers& EventLoop::transfers() const { return *state_->transfers; }

Hangups& EventLoop::hangups() {
  if (!state_->hangups) state_->hangups = std::make_unique<Hangups>(*this);
  return *state_->hangups;
}

void Deferred::schedule() { join(loop_.state_->deferred); }

void Deferred::schedule_next_iteration() {
  EventLoop::State& state = *loop_.state_;
  join(state.postponed);
  ev_idle_start(loop_.native(), &state.no_waiting);
}

void Deferred::join(Link& queue) {
  if (scheduled()) return;
  link_.previous = std::exchange(queue.previous, &link_);
  link_.previous->next = &link_;
  link_.next = &queue;
}

void Deferred::cancel() {
  if (!scheduled()) return;
  link_.previous->next = link_.next;
  std::exchange(link_.next, nullptr)->previous = link_.previous;
}

}  // namespace throttle::net
