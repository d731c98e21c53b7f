#include "policy/descriptor.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/crypto.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "policy/key.hpp"
#include "policy/text_pattern.hpp"
#include "policy/typed_key.hpp"

namespace throttle::policy {
namespace {

constexpr std::string_view kHashLabel = "hash:";
constexpr std::string_view kAddressEntry = "remote_address";
constexpr std::string_view kKeyOfAll = word_for(Selector::Kind::global);

bool entry_holds_a_secret(std::string_view key) {
  if (key == "generic_key") return false;  // Envoy's name for a constant.
  return names_a_secret(key) || base::contains_ignoring_case(key, "auth") ||
         base::contains_ignoring_case(key, "cookie") || base::contains_ignoring_case(key, "session");
}

void append_value_as_hash(std::string& out, std::string_view value) {
  base::append_sha256_hex(out += kHashLabel, value, kHashDigits);
}

bool is_hashed_value(std::string_view part) {
  return part.starts_with(kHashLabel) && part.size() == kHashLabel.size() + kHashDigits;
}

/// One of so many `parts`, which together keep to the length of a key.
void append_entry_value(std::string& out, std::string_view value, bool is_secret, std::size_t parts) {
  const std::size_t most_bytes = most_bytes_of_key_part(parts);
  if (is_secret || value.empty() || value.size() > most_bytes) return append_value_as_hash(out, value);
  const std::size_t start = out.size();
  append_escaped_key_part(out, value, parts);
  if (out.size() - start <= most_bytes) return;
  out.resize(start);
  append_value_as_hash(out, value);
}

// An address has one spelling, though an operator may type it in capitals, or after the "ip:" of other rules' keys.
void append_varying_value(std::string& out, const DescriptorPattern::Entry& entry, std::string_view value,
                          std::size_t parts) {
  std::optional<base::IpAddress> address;
  if (entry.key == kAddressEntry && value.find(':') != std::string_view::npos) {
    address = base::IpAddress::parse(value.substr(base::starts_with_ignoring_case(value, "ip:") ? 3 : 0));
  }
  address ? address->append_to(out) : append_entry_value(out, value, entry.is_secret, parts);
}

bool can_be_sent(const DescriptorPattern::Entry& entry, std::string_view value) {
  const bool is_range = entry.key == kAddressEntry && value.find_first_of("/*") != std::string_view::npos;
  return !value.empty() && !is_range && entry.fits({entry.key, value});
}

}  // namespace

DescriptorPattern::Entry DescriptorPattern::Entry::parse(std::string_view text) {
  const bool has_value = text.find('=') != std::string_view::npos;
  const std::string_view key = base::trim(base::take_until(text, '='));
  if (key.empty()) throw base::UsageError{R"(an entry needs a key: write "remote_address" or "path=/login")"};
  if (has_value && base::trim(text).empty()) {
    throw base::UsageError{"an entry has no value after its =: give one, or write the key alone to take any"};
  }
  return {std::string{key}, std::string{base::trim(text)}, entry_holds_a_secret(key)};
}

bool DescriptorPattern::Entry::fits(const DescriptorEntry& sent) const {
  // To Envoy "*" also stands for nothing, so an empty header is no way round it.
  return key == sent.key && (value.find_first_not_of('*') == std::string::npos || matches_pattern(value, sent.value));
}

std::size_t DescriptorPattern::varying_entries() const {
  return entries.size() - std::ranges::count_if(entries, &Entry::is_exact);
}

void DescriptorPattern::append_key(std::string& out, std::span<const DescriptorEntry> sent) const {
  const std::size_t parts = varying_entries();
  if (parts == 0) out += kKeyOfAll;
  std::size_t written = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].is_exact()) continue;
    if (written++ > 0) out += kPartSeparator;
    append_varying_value(out, entries[i], sent[i].value, parts);
  }
}

std::string DescriptorPattern::canonical_key(std::string_view typed) const {
  const std::size_t parts = varying_entries();
  if (parts == 0 || typed.empty()) return std::string{typed};
  std::string key;
  std::size_t written = 0;
  for (const Entry& entry : entries) {
    if (entry.is_exact() || typed.empty()) continue;
    if (written++ > 0) key += kPartSeparator;
    const std::string_view part = written == parts ? std::exchange(typed, {}) : base::take_until(typed, kPartSeparator);
    if (is_hashed_value(part)) {
      key += part;
    } else {
      append_varying_value(key, entry, parts == 1 ? std::string{part} : unescaped_key_part(part), parts);
    }
  }
  return key;
}

bool DescriptorPattern::can_count(std::string_view key) const {
  const std::size_t parts = varying_entries();
  if (parts == 0) return key == kKeyOfAll;
  if (parts > 1 && static_cast<std::size_t>(std::ranges::count(key, kPartSeparator)) != parts - 1) return false;
  for (const Entry& entry : entries) {
    if (entry.is_exact()) continue;
    const std::string value = parts == 1 ? std::string{key} : unescaped_key_part(base::take_until(key, kPartSeparator));
    if (!is_hashed_value(value) && !can_be_sent(entry, value)) return false;
  }
  return true;
}

void append_whole_descriptor(std::string& out, std::string_view domain, std::span<const DescriptorEntry> sent) {
  const std::size_t parts = 1 + 2 * sent.size();
  append_entry_value(out, domain, false, parts);
  for (const DescriptorEntry& entry : sent) {
    append_entry_value(out += kPartSeparator, entry.key, false, parts);
    append_entry_value(out += '=', entry.value, entry_holds_a_secret(entry.key), parts);
  }
}

}  // namespace throttle::policy
