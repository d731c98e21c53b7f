#include "shortener/storage/click_buffer.hpp"

#include <sodium.h>

#include <algorithm>
#include <tuple>

namespace throttle::shortener {
namespace {

std::size_t bytes_of_referrer(std::string_view host) { return sizeof(ReferrerClicks) + host.size(); }

/// Several threads may have counted the same link and key.
template <typename Count>
void sort_and_add_up(std::vector<Count>& counts) {
  const auto link_and_key = [](const Count& count) { return std::tie(count.link, count.key); };
  std::ranges::sort(counts, {}, link_and_key);
  for (std::size_t i = 1; i < counts.size(); ++i) {
    if (link_and_key(counts[i]) == link_and_key(counts[i - 1]))
      counts[i].clicks += std::exchange(counts[i - 1].clicks, 0);
  }
  std::erase_if(counts, [](const Count& count) { return count.clicks == 0; });
}

}  // namespace

void ClickBuffer::Tally::count(LinkId link, base::Millis unix_ms, std::string_view referrer) {
  const std::scoped_lock lock{mutex_};
  Counts& counts = by_link_and_day_[{link, unix_ms - unix_ms % base::kDay}];
  ++counts.clicks;
  if (!referrer.empty()) count_referrer(counts, referrer);
}

// In a flood, the oldest of the rarest gives way, so a real referrer that comes twice in a hundred clicks stays.
void ClickBuffer::Tally::count_referrer(Counts& counts, std::string_view host) {
  std::vector<ReferrerClicks>& referrers = counts.referrers;
  if (const auto known = std::ranges::find(referrers, host, &ReferrerClicks::host); known != referrers.end()) {
    ++known->clicks;
    return;
  }
  if (referrers.size() == kTopReferrers) {
    const auto rarest = std::ranges::min_element(referrers, {}, &ReferrerClicks::clicks);
    referrer_bytes_ -= bytes_of_referrer(rarest->host);
    referrers.erase(rarest);
  }
  if (referrer_bytes_ + bytes_of_referrer(host) > kReferrerBytes) return;
  referrer_bytes_ += bytes_of_referrer(host);
  referrers.push_back({std::string{host}, 1});
  counts.has_new_referrer = true;
}

std::size_t ClickBuffer::Tally::most_rows() {
  const std::scoped_lock lock{mutex_};
  return by_link_and_day_.size() + referrer_bytes_ / sizeof(ReferrerClicks);
}

// What had a click since the last time keeps its place, so that the next one allocates nothing.
void ClickBuffer::Tally::move_to(std::vector<ClickReport>& reports) {
  const std::scoped_lock lock{mutex_};
  boost::unordered::erase_if(by_link_and_day_, [](const auto& entry) { return entry.second.clicks == 0; });
  referrer_bytes_ = 0;
  for (auto& [key, counts] : by_link_and_day_) {
    ClickReport& report = reports[key.first % reports.size()];
    report.days.push_back({key.first, key.second, std::exchange(counts.clicks, 0)});
    if (std::exchange(counts.has_new_referrer, false)) report.links_with_new_referrers.push_back(key.first);
    const auto is_idle = [](const ReferrerClicks& referrer) { return referrer.clicks == 0; };
    if (std::erase_if(counts.referrers, is_idle) > 0) counts.referrers.shrink_to_fit();
    for (ReferrerClicks& referrer : counts.referrers) {
      report.referrers.push_back({key.first, referrer.host, std::exchange(referrer.clicks, 0)});
      referrer_bytes_ += bytes_of_referrer(referrer.host);
    }
  }
}

ClickBuffer::ClickBuffer() { randombytes_buf(&writer_, sizeof writer_); }

ClickBuffer::Tally& ClickBuffer::add_tally() {
  const std::scoped_lock lock{mutex_};
  return tallies_.emplace_back();
}

// While the database is away, new clicks stay in the tallies, where they only raise counts.
void ClickBuffer::write(Database& database, base::Millis unix_ms) {
  write_reports(database, unix_ms);
  make_reports();
  write_reports(database, unix_ms);
}

void ClickBuffer::write_reports(Database& database, base::Millis unix_ms) {
  for (; !unconfirmed_.empty(); unconfirmed_.pop_front()) add_clicks(database, unconfirmed_.front(), unix_ms);
}

void ClickBuffer::make_reports() {
  constexpr std::size_t kRowsPerReport = 25'000;  // Few enough to keep the write lock only briefly.
  const std::scoped_lock lock{mutex_};
  std::size_t rows = 0;
  for (Tally& tally : tallies_) rows += tally.most_rows();
  std::vector<ClickReport> reports(rows / kRowsPerReport + 1);
  for (ClickReport& report : reports) {  // Growing would hold up the tallies, and leave its old copies resident.
    report.days.reserve(rows / reports.size());
    report.referrers.reserve(rows / reports.size());
  }
  for (Tally& tally : tallies_) tally.move_to(reports);

  for (ClickReport& report : reports) {
    if (report.days.empty()) continue;
    report.writer = writer_;
    report.sequence = ++sequence_;
    sort_and_add_up(report.days);
    sort_and_add_up(report.referrers);
    unconfirmed_.push_back(std::move(report));
  }
}

}  // namespace throttle::shortener
