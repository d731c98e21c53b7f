#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <list>
#include <mutex>
#include <utility>

#include "shortener/database/clicks.hpp"

namespace throttle::shortener {

/// Clicks that have not been written yet.
class ClickBuffer {
 public:
  /// One thread's share. Its lock is only ever contended by a write.
  class Tally {
   public:
    /// Past this, a click from a new referrer still counts for its link and its day.
    static constexpr std::size_t kReferrerBytes = 2'097'152;

    /// `referrer` is what assign_referrer_host gives, and is stored unchecked.
    /// It allocates only for a link or a referrer that has had no click lately.
    void count(LinkId link, base::Millis unix_ms, std::string_view referrer = {});

   private:
    friend class ClickBuffer;

    struct Counts {
      std::int64_t clicks = 0;
      std::vector<ReferrerClicks> referrers;  ///< Oldest first.
      bool has_new_referrer = false;
    };

    void count_referrer(Counts& counts, std::string_view host);
    std::size_t most_rows();
    /// All the counts of a link go to the same report.
    void move_to(std::vector<ClickReport>& reports);

    std::mutex mutex_;
    boost::unordered_flat_map<std::pair<LinkId, base::Millis>, Counts> by_link_and_day_;
    std::size_t referrer_bytes_ = 0;
  };

  ClickBuffer();

  /// It lasts as long as the buffer.
  Tally& add_tally();

  /// For one thread at a time. If this throws, the clicks are kept for the next time.
  void write(Database& database, base::Millis unix_ms);

 private:
  void write_reports(Database& database, base::Millis unix_ms);
  void make_reports();

  std::mutex mutex_;
  std::list<Tally> tallies_;

  std::int64_t writer_ = 0;
  std::int64_t sequence_ = 0;
  std::deque<ClickReport> unconfirmed_;  ///< The first may have been written, so none of them ever changes.
};

}  // namespace throttle::shortener
