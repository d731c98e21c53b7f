#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "library/tally.hpp"
#include "store/backend.hpp"

// The metrics that the library and the servers both have.
namespace throttle::library {

inline constexpr std::string_view kMetricPrefix = "throttle_";

/// Each value goes to the family that was begun last. Names are given without kMetricPrefix.
class MetricsWriter {
 public:
  struct Label {
    std::string_view name;
    std::string_view value;
  };
  using Labels = std::initializer_list<Label>;

  virtual ~MetricsWriter() = default;

  virtual MetricsWriter& counter(std::string_view name, std::string_view help) = 0;
  virtual MetricsWriter& gauge(std::string_view name, std::string_view help) = 0;

  template <typename Number>
  MetricsWriter& value(const Number& number, Labels labels = {}) {
    add_value(static_cast<double>(number), labels);
    return *this;
  }

 private:
  virtual void add_value(double number, Labels labels) = 0;
};

/// By their codes.
using FindingCounts = std::map<std::string_view, std::int64_t>;

void write_shared_metrics(MetricsWriter& out, const Tally::Counts& counts, const store::Health& health,
                          FindingCounts findings);

/// Those alone, in Prometheus's text format.
std::string metrics_text(const Tally::Counts& counts, const store::Health& health, FindingCounts findings);

}  // namespace throttle::library
