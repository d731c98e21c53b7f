#include "policy/typed_key.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/crypto.hpp"
#include "policy/fold.hpp"
#include "policy/forwarded.hpp"

namespace throttle::policy {
namespace {

using Kind = Selector::Kind;

/// The kind of the key part that `text` starts with.
std::optional<Kind> leading_kind(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(":#,"));
  const auto* const found = std::ranges::find(kSelectorKinds, word);
  if (found == kSelectorKinds.end() || word == word_for(Kind::plan)) return std::nullopt;
  return static_cast<Kind>(found - kSelectorKinds.begin());
}

std::size_t end_of_first_part(std::string_view key) {
  std::size_t end = key.find(kPartSeparator);
  while (end != std::string_view::npos && !leading_kind(key.substr(end + 1))) end = key.find(kPartSeparator, end + 1);
  return end;
}

std::vector<std::string_view> parts_of(std::string_view key) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = end_of_first_part(key)) != std::string_view::npos; key.remove_prefix(end + 1)) {
    parts.push_back(key.substr(0, end));
  }
  parts.push_back(key);
  return parts;
}

/// An address, or an IPv6 one with the length that keys have.
std::optional<base::IpAddress> typed_address(const ClientSettings& settings, std::string_view text) {
  const auto address = parse_hop(base::take_until(text, '/'));
  const bool fits = text.empty() || (address && !address->is_v4() && base::parse_integer(text) == settings.ipv6_prefix);
  return fits ? address : std::nullopt;
}

/// `counted` is what the rule has in this part's place, if anything.
void append_canonical_part(std::string& out, const ClientSettings& settings, std::string_view part,
                           const Selector* counted, bool hashes_are_values) {
  std::string_view value = part;
  const std::string_view word = base::take_until(value, ':');
  const Kind kind = leading_kind(word).value_or(Kind::user);
  const Selector selector = counted != nullptr && counted->kind == kind
                                ? *counted
                                : Selector{.kind = kind, .is_hashed = kind >= Kind::bearer && kind <= Kind::query};
  if (value.empty() || word != word_for(kind)) {
    out += part;
  } else if (const auto address = kind == Kind::ip ? typed_address(settings, value) : std::nullopt) {
    append_address_key(out, settings, *address);
  } else if (selector.is_hashed && (hashes_are_values || !is_hash(value))) {
    append_key_part(out, selector, value, 1);
  } else if (std::string folded;
             counted != nullptr && counted->kind == kind && selector.is_folded() && append_folded(folded, value)) {
    append_key_part(out, selector, folded, 1);
  } else {
    out += kind == Kind::param ? std::string_view{base::lower_cased(part)} : part;
  }
}

std::string canonical(const ClientSettings& settings, std::string_view key, std::span<const Selector> by,
                      bool hashes_are_values) {
  std::string result;
  const std::vector<std::string_view> parts = parts_of(key);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) result += kPartSeparator;
    // Counted from the end, since a remembered address comes before the rule's own parts.
    const std::size_t after = parts.size() - 1 - i;
    const Selector* const counted = after < by.size() ? &by[by.size() - 1 - after] : nullptr;
    append_canonical_part(result, settings, parts[i], counted, hashes_are_values);
  }
  return result;
}

std::string with_long_values_hashed(std::span<const std::string_view> parts) {
  std::string result;
  for (const std::string_view& part : parts) {
    if (&part != parts.data()) result += kPartSeparator;
    std::string_view value = part;
    const std::optional<Kind> kind = leading_kind(part);
    if (!kind || part.size() <= most_bytes_of_key_part(parts.size()) ||
        base::take_until(value, ':') != word_for(*kind)) {
      result += part;
    } else {
      append_key_part(result, {*kind}, parts.size() > 1 ? unescaped_key_part(value) : std::string{value}, parts.size());
    }
  }
  return result;
}

std::string with_kinds_in_lower_case(std::string_view typed) {
  std::string result;
  while (!typed.empty()) {
    const std::string_view piece = typed.substr(0, typed.find(kPartSeparator));
    const std::string word = base::lower_cased(piece.substr(0, piece.find(':')));
    result += leading_kind(word) ? word + std::string{piece.substr(word.size())} : std::string{piece};
    result += typed.substr(piece.size(), 1);
    base::take_until(typed, kPartSeparator);
  }
  return result;
}

bool has_possible_value(std::string_view part) {
  const std::optional<Kind> kind = leading_kind(part);
  if (kind == Kind::global) return part == word_for(Kind::global);
  std::string_view value = part.substr(std::min(part.find_first_of(":#"), part.size() - 1) + 1);
  return kind == Kind::ip ? base::IpAddress::parse(base::take_until(value, '/')).has_value() : !value.empty();
}

std::vector<std::string> descriptor_keys_meant(const DescriptorPattern& descriptor, std::string_view typed) {
  std::vector keys{descriptor.canonical_key(literal_key(typed).value_or(base::trim(typed)))};
  if (std::string as_typed = descriptor.canonical_key(typed); as_typed != keys.front())
    keys.push_back(std::move(as_typed));
  return keys;
}

}  // namespace

std::string canonical_key(const ClientSettings& settings, std::string_view key, std::span<const Selector> by) {
  return canonical(settings, key, by, false);
}

std::string key_that_fits(const ClientSettings& settings, const Rule& rule, std::string_view key) {
  std::string whole = rule.canonical_key(settings, key);
  if (whole.size() <= most_bytes_of_key_part(rule.by.size())) return whole;
  std::string fitted = with_long_values_hashed(parts_of(whole));
  if (fitted.size() <= kMaxKeyBytes) return fitted;
  std::string hashed = "text#";
  base::append_sha256_hex(hashed, whole, kHashDigits);
  return hashed;
}

std::vector<std::string> keys_meant(const ClientSettings& settings, const Rule& rule, std::string_view typed) {
  if (rule.descriptor) return descriptor_keys_meant(*rule.descriptor, typed);
  if (const auto literal = literal_key(typed)) {
    return {canonical_key(settings, *literal, rule.by), canonical_key(settings, typed, rule.by)};
  }
  const std::string tidy = with_kinds_in_lower_case(base::trim(typed));
  std::vector<std::string> spellings{std::string{typed}, tidy};
  if (typed_address(settings, tidy)) spellings.push_back("ip:" + tidy);
  if (!rule.api_only()) std::ranges::reverse(spellings);
  const bool names_its_kind = leading_kind(tidy) && tidy.find_first_of(":#") != std::string::npos;
  if (!rule.api_only() && rule.by.size() == 1 && !names_its_kind && rule.by.front().kind != Kind::global &&
      rule.by.front().kind != Kind::ip && !tidy.empty()) {
    spellings.push_back(std::string{word_for(rule.by.front().kind)} + ':' + std::string{base::trim(typed)});
  }
  std::vector<std::string> keys;
  for (const bool hashes_are_values : {false, true}) {
    for (const std::string& spelling : spellings) {
      std::string key = canonical(settings, spelling, rule.by, hashes_are_values);
      if (std::ranges::count(keys, key) == 0) keys.push_back(std::move(key));
    }
  }
  return keys;
}

std::optional<std::string_view> literal_key(std::string_view typed) {
  constexpr std::string_view kLabel = "text:";
  if (typed.size() == kLabel.size() || !base::starts_with_ignoring_case(typed, kLabel)) return std::nullopt;
  return typed.substr(kLabel.size());
}

std::string_view take_key_part(std::string_view& key) {
  if (!leading_kind(key)) return base::take_until(key, kPartSeparator);
  const std::string_view part = key.substr(0, end_of_first_part(key));
  key.remove_prefix(std::min(part.size() + 1, key.size()));
  return part;
}

bool can_count(const Rule& rule, std::string_view key) {
  if (rule.descriptor) return rule.descriptor->can_count(key);
  if (rule.api_only()) return true;
  std::vector<std::string_view> parts = parts_of(key);
  if (rule.remember > 0 && parts.size() == rule.by.size() + 1 && key.starts_with("ip:")) parts.erase(parts.begin());
  return std::ranges::equal(parts, rule.by, [](std::string_view part, const Selector& counted) {
    return leading_kind(part) == counted.kind || (leading_kind(part) == Kind::ip && counted.kind != Kind::global);
  });
}

bool can_be_key_of(const Rule& rule, std::string_view key) {
  return can_count(rule, key) && (rule.api_only() || std::ranges::all_of(parts_of(key), has_possible_value));
}

}  // namespace throttle::policy
