#include "admin/metrics.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <limits>

#include "base/version.hpp"
#include "library/metrics.hpp"

namespace throttle::admin {
namespace {

using prometheus::MetricType;

class Exposition final : public library::MetricsWriter {
 public:
  Exposition& counter(std::string_view name, std::string_view help) override {
    return begin(name, help, MetricType::Counter);
  }
  Exposition& gauge(std::string_view name, std::string_view help) override {
    return begin(name, help, MetricType::Gauge);
  }
  prometheus::ClientMetric::Histogram& histogram(std::string_view name, std::string_view help) {
    return begin(name, help, MetricType::Histogram).add_series().histogram;
  }

  std::string text() const { return prometheus::TextSerializer{}.Serialize(families_); }

 private:
  Exposition& begin(std::string_view name, std::string_view help, MetricType type) {
    families_.push_back({std::string{library::kMetricPrefix}.append(name), std::string{help}, type, {}});
    return *this;
  }
  prometheus::ClientMetric& add_series() { return families_.back().metric.emplace_back(); }

  void add_value(double number, Labels labels) override {
    prometheus::ClientMetric& series = add_series();
    for (const auto& [name, text] : labels) series.label.push_back({std::string{name}, std::string{text}});
    series.counter.value = series.gauge.value = number;
  }

  std::vector<prometheus::MetricFamily> families_;
};

library::Tally::Counts decision_counts(const policy::Policy& policy, const insight::Snapshot& snapshot) {
  library::Tally::Counts counts{snapshot.requests - snapshot.refused, snapshot.refused_by, {}};
  for (const insight::RuleSnapshot& rule : snapshot.rules) counts.rules.emplace(rule.name, rule.outcomes);
  if (policy.server.api) {
    insight::Outcomes& of_calls =
        counts.rules["(call)"];  // Callers can name any number of rules, so those share a label.
    of_calls = of_calls + snapshot.named_by_calls;
  }
  return counts;
}

void expose_rule_features(Exposition& out, const Context& context, const insight::Snapshot& snapshot) {
  using insight::RuleSnapshot;
  const policy::Policy& policy = *context.engine.policy;
  const auto for_rules_with = [&](auto setting, auto figure) {
    for (const RuleSnapshot& seen : snapshot.rules) {
      const policy::Rule* const rule = policy.find_rule(seen.name);
      if (rule != nullptr && static_cast<bool>(rule->*setting)) out.value(figure(seen), {{"rule", seen.name}});
    }
  };
  out.gauge("in_flight", "Requests of this process that hold one of a rule's places.");
  for_rules_with(&policy::Rule::in_flight, [](const RuleSnapshot& seen) { return seen.flow.in_flight; });
  out.counter("in_flight_refusals_total", "Requests that a rule refused, or would have, for want of a place.");
  for_rules_with(&policy::Rule::in_flight, [](const RuleSnapshot& seen) { return seen.flow.refused_in_flight; });

  auto waiting = context.queues.waiting_by_rule();
  out.gauge("waiting", "Requests that are waiting for their turn.");
  for_rules_with(&policy::Rule::delay, [&](const RuleSnapshot& seen) { return waiting[seen.name]; });
  out.counter("delayed_total", "Requests that have waited, whatever came of it.");
  for_rules_with(&policy::Rule::delay, [](const RuleSnapshot& seen) { return seen.flow.delayed; });
  out.counter("delay_seconds_total", "How long they waited.");
  for_rules_with(&policy::Rule::delay,
                 [](const RuleSnapshot& seen) { return static_cast<double>(seen.flow.waited_ms) / 1000; });
  out.counter("left_while_waiting_total", "Those of them whose clients left.");
  for_rules_with(&policy::Rule::delay, [](const RuleSnapshot& seen) { return seen.flow.left; });

  out.counter("cost_total", "What a rule has charged in the end, where a cost is known afterwards.");
  for_rules_with(&policy::Rule::late_cost, [](const RuleSnapshot& seen) { return seen.costs.total; });
  out.counter("usage_missing_total", "Successful responses that did not report their cost.");
  for_rules_with(&policy::Rule::late_cost, [](const RuleSnapshot& seen) { return seen.costs.missing; });
}

void expose_latency(Exposition& out, const store::Health& health) {
  const auto seconds = [](std::int64_t microseconds) { return static_cast<double>(microseconds) / 1e6; };
  auto& latency = out.histogram("store_latency_seconds", "How long calls to Redis took.");
  for (std::size_t i = 0; i < health.latency_counts.size(); ++i) {
    latency.sample_count += health.latency_counts[i];
    const bool is_last = i == store::kLatencyBounds.size();
    latency.bucket.push_back(
        {latency.sample_count, is_last ? std::numeric_limits<double>::infinity() : seconds(store::kLatencyBounds[i])});
  }
  latency.sample_sum = seconds(health.latency_sum_us);
}

void expose_bans(Exposition& out, const store::HandBans& bans) {
  const auto is_running = [now = base::now().unix_ms](const auto& entry) { return entry.second.until > now; };
  out.gauge("bans_by_hand", "Bans that operators have set, and that are in force.")
      .value(std::ranges::count_if(*bans.all(), is_running));
}

void expose_assignments(Exposition& out, const store::AssignmentTable& table) {
  out.gauge("assigned_plans", "Keys whose plan an operator has set.").value(table.plans());
  out.gauge("assigned_overrides", "Overrides that operators have set.").value(table.overrides());
}

void expose_process(Exposition& out, const http::Counters& traffic, const Reloads& reloads) {
  out.gauge("open_connections", "Client connections that are open.").value(traffic.open_connections);
  out.counter("connections_total", "Client connections accepted.").value(traffic.total_connections);
  out.counter("upstream_errors_total", "Requests that the upstream failed to answer in full.")
      .value(traffic.upstream_unreachable, {{"cause", "unreachable"}})
      .value(traffic.upstream_timeouts, {{"cause", "timeout"}})
      .value(traffic.upstream_closed, {{"cause", "closed"}})
      .value(traffic.upstream_malformed, {{"cause", "malformed"}});
  out.counter("reloads_total", "Reloads of the policy.")
      .value(reloads.applied, {{"result", "applied"}})
      .value(reloads.failed, {{"result", "failed"}});
  out.gauge("build_info", "Always 1.").value(1, {{"version", base::version()}});
}

}  // namespace

std::string metrics_text(const Context& context) {
  const store::Health health = context.backend.health();
  Exposition out;
  const insight::Snapshot snapshot = context.monitor.snapshot(0);
  library::write_shared_metrics(out, decision_counts(*context.engine.policy, snapshot), health,
                                context.monitor.finding_counts());
  expose_rule_features(out, context, snapshot);
  out.gauge("open_tickets", "Tickets of the decision API that count towards max_open_tickets.")
      .value(context.open_tickets());
  expose_latency(out, health);
  expose_bans(out, context.backend.hand_bans());
  expose_assignments(out, *context.backend.assignments().all());
  expose_process(out, context.traffic, context.reloads());
  return out.text();
}

}  // namespace throttle::admin
