#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/key.hpp"

// Keys that someone typed: an override, peek, reset, the API.
namespace throttle::policy {

/// Spelt as append_key would: a plain "bearer:", "header:", "cookie:" or "query:" value is hashed, a "param:" value
/// lower-cased, and an "ip:" address normalised and cut to its prefix. A "field:" or "basic:" value is folded or hashed
/// as `by` has it. Any other text stays as it is.
std::string canonical_key(const ClientSettings& settings, std::string_view key, std::span<const Selector> by = {});

/// The rule's canonical key for text of any length. A value that is too long is hashed as append_key would hash it,
/// and any other text as a whole.
std::string key_that_fits(const ClientSettings& settings, const Rule& rule, std::string_view key);

/// Every canonical key that an operator may mean by this text, the likeliest first: a bare address or name, "IP:", or
/// 32 hex digits that are a token and not its hash.
std::vector<std::string> keys_meant(const ClientSettings& settings, const Rule& rule, std::string_view typed);

/// What follows "text:", by which an operator names a key just as the decision API takes it.
std::optional<std::string_view> literal_key(std::string_view typed);

/// Takes the first part off a key. A comma that no kind follows belongs to the value, if the part has a kind.
std::string_view take_key_part(std::string_view& key);

/// Whether a request or a descriptor could get this canonical key under the rule. A rule for neither takes any.
bool can_count(const Rule& rule, std::string_view key);

/// As can_count, and each part also has a value that a request can have: not "user:" or "ip:10.0.0.*". Any other key
/// may be a token that was meant to be hashed, so it is never shown.
bool can_be_key_of(const Rule& rule, std::string_view key);

}  // namespace throttle::policy
