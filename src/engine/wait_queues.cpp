#include "engine/wait_queues.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "engine/settlement.hpp"
#include "store/owned_batch.hpp"

namespace throttle::engine {

void Reservation::restore(store::Charge& charge) const {
  charge.source = source;
  charge.quotas[0].receipt = receipt;
}

struct WaitQueues::Line {
  bool takes(const store::Charge& charge) const {
    if (!terms || charge.overdraft == 0) return !terms && charge.overdraft == 0;
    const store::Charge& own = terms->batch.charges().front();
    return own.cost == charge.cost && std::ranges::equal(own.limits, charge.limits);
  }

  std::list<Entry*> entries;  ///< In their order.
  std::int64_t cost = 0;      ///< Of them all.

  // For a line of those who reserve.
  std::shared_ptr<const store::OwnedBatch> terms;
  std::deque<Reservation> reservations;  ///< The earliest first.
  store::Store* store = nullptr;
  Scheduler* scheduler = nullptr;
};

struct WaitQueues::Queue {
  void wake_firsts() const {
    for (const Line& line : lines) line.entries.front()->wake_();
  }

  std::string rule;
  std::string key;
  std::list<Line> lines;
  std::size_t length = 0;
};

WaitQueues::WaitQueues() = default;
WaitQueues::~WaitQueues() = default;

store::Ahead WaitQueues::ahead_of(const Entry& entry, const store::Charge& charge) const {
  if (keys() == 0) return {};
  const std::scoped_lock lock{mutex_};
  const Queue* const queue = find(charge);
  if (queue == nullptr) return {};
  store::Ahead ahead;
  for (const Line& line : queue->lines) {
    if (line.terms) continue;
    if (entry.order_ == 0 || entry.order_ >= line.entries.back()->order_) {
      const bool with_own = entry.line_ == &line;
      ahead.requests += std::ssize(line.entries) - (with_own ? 1 : 0);
      ahead.cost += line.cost - (with_own ? entry.cost_ : 0);
      continue;
    }
    for (auto other = line.entries.begin(); (*other)->order_ < entry.order_; ++other) {
      ++ahead.requests;
      ahead.cost += (*other)->cost_;
    }
  }
  return ahead;
}

bool WaitQueues::join(Entry& entry, const store::Charge& charge, store::Store& store, Scheduler& scheduler) {
  const std::scoped_lock lock{mutex_};
  remove(entry);
  Queue* queue = find(charge);
  if (!make_space(queue != nullptr ? queue->length : 0)) return false;
  if (queue == nullptr) {
    auto made = std::make_unique<Queue>(Queue{std::string{charge.rule}, charge.key});
    queue = made.get();
    queues_.emplace(Name{queue->rule, queue->key}, std::move(made));
  }
  auto line = std::ranges::find_if(queue->lines, [&](const Line& each) { return each.takes(charge); });
  if (line == queue->lines.end()) {
    line = queue->lines.insert(line, Line{.store = &store, .scheduler = &scheduler});
    if (charge.overdraft > 0) {
      const auto terms = std::make_shared<store::OwnedBatch>(store::Operation::refund, base::Instant{});
      terms->add(charge);
      line->terms = terms;
    }
  }
  if (entry.order_ == 0) entry.order_ = ++last_order_;
  const auto before = std::find_if(line->entries.rbegin(), line->entries.rend(),
                                   [&](const Entry* other) { return other->order_ < entry.order_; });
  entry.position_ = line->entries.insert(before.base(), &entry);
  entry.cost_ = charge.cost;
  entry.queue_ = queue;
  entry.line_ = &*line;
  line->cost += charge.cost;
  resize(*queue, queue->length + 1);
  return true;
}

bool WaitQueues::add_reservation(Entry& entry, const Reservation& reservation) {
  const std::scoped_lock lock{mutex_};
  Line* const line = entry.line_;
  if (line == nullptr) return false;
  const auto later = std::ranges::upper_bound(line->reservations, reservation.ready_at, {}, &Reservation::ready_at);
  if (later == line->reservations.begin() && line->entries.front() != &entry) line->entries.front()->wake_();
  line->reservations.insert(later, reservation);
  entry.has_reserved_ = true;
  return true;
}

WaitQueues::Turn WaitQueues::turn_of(const Entry& entry) const {
  const std::scoped_lock lock{mutex_};
  const Line* const line = entry.line_;
  if (line == nullptr) return {};
  return {.queued = true,
          .first = line->entries.front() == &entry,
          .ready_at = line->reservations.empty() ? 0 : line->reservations.front().ready_at};
}

std::optional<Reservation> WaitQueues::take_reservation(Entry& entry) {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(entry.has_reserved_, false)) return std::nullopt;
  const Reservation earliest = entry.line_->reservations.front();
  entry.line_->reservations.pop_front();
  remove(entry);
  return earliest;
}

void WaitQueues::leave(Entry& entry) {
  if (entry.order_ == 0) return;
  const std::scoped_lock lock{mutex_};
  remove(entry);
}

void WaitQueues::wake(const store::Charge& charge) {
  if (keys() == 0) return;
  const std::scoped_lock lock{mutex_};
  if (const Queue* const queue = find(charge)) queue->wake_firsts();
}

void WaitQueues::limit_to(std::size_t requests) {
  const std::scoped_lock lock{mutex_};
  most_waiting_ = std::min(kMaxWaiting, requests);
  while (waiting_ > most_waiting_) push_out_newest();
}

std::map<std::string, std::int64_t> WaitQueues::waiting_by_rule() const {
  std::map<std::string, std::int64_t> waiting;
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, queue] : queues_) waiting[queue->rule] += static_cast<std::int64_t>(queue->length);
  return waiting;
}

WaitQueues::Queue* WaitQueues::find(const store::Charge& charge) const {
  const auto found = queues_.find({charge.rule, charge.key});
  return found == queues_.end() ? nullptr : found->second.get();
}

bool WaitQueues::make_space(std::size_t length_of_own_queue) {
  if (length_of_own_queue >= kMaxWaitingForKey) return false;
  if (waiting_ < most_waiting_) return true;
  if (by_length_.empty() || by_length_.rbegin()->first <= length_of_own_queue + 1) return false;
  push_out_newest();
  return true;
}

void WaitQueues::push_out_newest() {
  const Queue& longest = *by_length_.rbegin()->second;
  const auto order_of_last = [](const Line& line) { return line.entries.back()->order_; };
  Entry& newest = *std::ranges::max_element(longest.lines, {}, order_of_last)->entries.back();
  remove(newest);
  newest.wake_();
}

void WaitQueues::remove(Entry& entry) {
  Line* const line = std::exchange(entry.line_, nullptr);
  if (line == nullptr) return;
  Queue& queue = *entry.queue_;
  if (std::exchange(entry.has_reserved_, false)) give_back_latest(*line);
  const bool was_first = line->entries.front() == &entry;
  line->entries.erase(entry.position_);
  line->cost -= entry.cost_;
  queue.lines.remove_if([](const Line& each) { return each.entries.empty(); });
  if (was_first || queue.lines.size() > 1) queue.wake_firsts();
  resize(queue, queue.length - 1);
}

// A store takes back only its latest overdraft, so a line's refunds must reach it in order, and so by one thread.
void WaitQueues::give_back_latest(Line& line) {
  line.scheduler->post(
      [this, terms = line.terms, latest = line.reservations.back(), store = line.store, scheduler = line.scheduler] {
        store::Batch refund;
        refund.restart(store::Operation::refund, scheduler->now());
        latest.restore(refund.add(terms->batch.charges().front()));
        send_settlement(*store, this, refund);
      });
  line.reservations.pop_back();
}

void WaitQueues::resize(Queue& queue, std::size_t length) {
  by_length_.erase({queue.length, &queue});
  waiting_ = waiting_ - queue.length + length;
  queue.length = length;
  if (length > 0) {
    by_length_.emplace(length, &queue);
  } else {
    queues_.erase(queues_.find({queue.rule, queue.key}));
  }
  keys_ = queues_.size();
}

}  // namespace throttle::engine
