#include "admin/ban_owner.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/key.hpp"
#include "policy/typed_key.hpp"

namespace throttle::admin {
namespace {

std::string between_separators(std::string_view text) {
  return policy::kPartSeparator + std::string{text} + policy::kPartSeparator;
}

std::string escaped_part(const std::string& part) {
  constexpr std::size_t kSeveralParts = 2;
  std::string escaped;
  policy::append_escaped_key_part(escaped, part, kSeveralParts);
  return escaped;
}

}  // namespace

bool BanOwner::owns(const std::string& rule_name, const std::string& key) {
  if (rule_name_ != rule_name) select_rule(rule_name);
  // The list of bans shows a key in valid UTF-8, and that is what comes back.
  if (std::ranges::count(keys_, key) > 0 || base::valid_utf8(key) == typed_) return true;
  const std::string parts = between_separators(key);
  return std::ranges::any_of(parts_, [&](const std::string& part) { return parts.find(part) != std::string::npos; });
}

void BanOwner::select_rule(const std::string& rule_name) {
  rule_name_ = rule_name;
  parts_.clear();
  const policy::Rule* const known = policy_.find_rule(rule_name);
  policy::Rule one_part;
  const policy::Rule& rule = known != nullptr ? *known : one_part;
  keys_ = policy::keys_meant(policy_.client, rule, typed_);
  if (rule.descriptor) return add_parts_of(*rule.descriptor);
  // In a key of one part a comma is the sender's own text, so what stands beside it may name another client.
  if (known != nullptr && rule.by.size() == 1 && rule.remember == 0 && !rule.api_only()) return;
  for (const policy::Selector& part : std::vector<policy::Selector>(rule.by)) {
    one_part.by = {part};
    for (const std::string& key : policy::keys_meant(policy_.client, one_part, typed_)) {
      parts_.push_back(between_separators(key));
      parts_.push_back(between_separators(escaped_part(key)));
    }
  }
}

void BanOwner::add_parts_of(const policy::DescriptorPattern& descriptor) {
  if (descriptor.varying_entries() < 2) return;
  for (const policy::DescriptorPattern::Entry& entry : descriptor.entries) {
    if (entry.is_exact()) continue;
    const std::string key =
        policy::DescriptorPattern{{}, {entry}}.canonical_key(policy::literal_key(typed_).value_or(typed_));
    parts_.push_back(between_separators(escaped_part(key)));
  }
}

}  // namespace throttle::admin
