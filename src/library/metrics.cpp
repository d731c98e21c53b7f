#include "library/metrics.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>
#include <vector>

#include "insight/finding.hpp"

namespace throttle::library {
namespace {

/// The servers have prometheus-cpp, which a user of the library should not have to install.
class MetricsText final : public MetricsWriter {
 public:
  MetricsWriter& counter(std::string_view name, std::string_view help) override { return begin(name, help, "counter"); }
  MetricsWriter& gauge(std::string_view name, std::string_view help) override { return begin(name, help, "gauge"); }

  std::string text() && { return std::move(text_); }

 private:
  MetricsWriter& begin(std::string_view name, std::string_view help, std::string_view type) {
    family_.assign(kMetricPrefix).append(name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family_, help, type);
    return *this;
  }

  // No label needs escaping: a rule's name holds no quote, backslash or line break.
  void add_value(double number, Labels labels) override {
    std::vector<std::string> pairs;
    for (const Label& label : labels) pairs.push_back(fmt::format(R"({}="{}")", label.name, label.value));
    text_ += pairs.empty() ? fmt::format("{} {}\n", family_, number)
                           : fmt::format("{}{{{}}} {}\n", family_, fmt::join(pairs, ","), number);
  }

  std::string family_;
  std::string text_;
};

void write_decisions(MetricsWriter& out, const Tally::Counts& counts) {
  out.counter("requests_total", "Requests judged, whether or not a rule matched.")
      .value(counts.allowed, {{"outcome", "allowed"}})
      .value(std::reduce(counts.refused_by.begin(), counts.refused_by.end()), {{"outcome", "refused"}});
  out.counter("refusals_total", "The refused ones, by what refused them.");
  for (std::size_t cause = 1; cause < store::kCauses; ++cause) {
    out.value(counts.refused_by[cause], {{"cause", name_of(static_cast<store::Cause>(cause))}});
  }
  out.counter("decisions_total", "What each rule said of the requests that it matched.");
  for (const auto& [rule, seen] : counts.rules) {
    out.value(seen.allowed, {{"rule", rule}, {"outcome", "allowed"}})
        .value(seen.refused, {{"rule", rule}, {"outcome", "refused"}})
        .value(seen.would_refuse, {{"rule", rule}, {"outcome", "would_refuse"}});
  }
}

void write_store(MetricsWriter& out, const store::Health& health) {
  out.counter("store_errors_total", "Operations that Redis did not answer.").value(health.errors);
  out.gauge("store_degraded", "1 while on_failure answers in place of Redis.").value(health.degraded ? 1 : 0);
  out.gauge("store_breaker_open", "1 while requests do not wait for Redis at all.").value(health.breaker_open ? 1 : 0);
  out.gauge("state_file_failing", "1 while the state file cannot be written.").value(health.unsaved ? 1 : 0);
  out.gauge("live_keys", "Counters and bans in the memory of this process.").value(health.memory.keys);
  out.gauge("live_keys_bytes", "The memory that they take.").value(health.memory.bytes);
  out.counter("evictions_total", "Live counters dropped for want of room.").value(health.memory.evictions);
}

}  // namespace

void write_shared_metrics(MetricsWriter& out, const Tally::Counts& counts, const store::Health& health,
                          FindingCounts findings) {
  write_decisions(out, counts);
  write_store(out, health);
  out.gauge("findings", "Mistakes in the set-up that show at present.");
  for (const std::string_view code : insight::code::kAll) out.value(findings[code], {{"code", code}});
}

std::string metrics_text(const Tally::Counts& counts, const store::Health& health, FindingCounts findings) {
  MetricsText out;
  write_shared_metrics(out, counts, health, std::move(findings));
  return std::move(out).text();
}

}  // namespace throttle::library
