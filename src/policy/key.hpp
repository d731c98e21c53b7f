#pragma once

#include <string>
#include <string_view>

#include "policy/attributes.hpp"
#include "policy/caller.hpp"
#include "policy/matcher.hpp"
#include "policy/values/found.hpp"

namespace throttle::policy {

/// The longest key that is stored. Longer values are hashed to fit.
inline constexpr std::size_t kMaxKeyBytes = 1024;

/// The parts of a key share that equally.
constexpr std::size_t most_bytes_of_key_part(std::size_t parts) { return (kMaxKeyBytes + 1) / parts - 1; }

inline constexpr std::size_t kHashDigits = 32;
inline constexpr char kPartSeparator = ',';

/// How a key relates to the account that the application will see.
struct KeyOrigin {
  /// A field or a Basic name that cannot be read. The address stands in, but that would let a sender hide it.
  Doubt doubt = Doubt::none;
  const Selector* doubted = nullptr;

  bool is_certain = true;  ///< The application sees every value, and the address stands in for none.
  bool is_folded = false;  ///< Another account may have the same key.
};

/// Whether `text` has the form in which a key holds a secret.
bool is_hash(std::string_view text);

/// Appends "ip:203.0.113.7" or "ip:2001:db8:0:1::/64".
void append_address_key(std::string& out, const ClientSettings& settings, const base::IpAddress& address);

/// Appends the key that the matched rule's `by` gives this request. `spelling`, if given, receives the values as they
/// were sent.
KeyOrigin append_key(std::string& out, const ClientSettings& settings, const Match& match, const Attributes& request,
                     const Caller& client, std::string* spelling = nullptr);

/// Appends one part of a key that has this many, for a value that has been folded already.
void append_key_part(std::string& out, const Selector& part, std::string_view value, std::size_t parts);

/// Appends one value of a key that has so many `parts`. Among several, it must not pass for the end of its part.
void append_escaped_key_part(std::string& out, std::string_view value, std::size_t parts);

/// A part of a combined key as it is spelt alone, where nothing in it is escaped.
std::string unescaped_key_part(std::string_view part);

/// Whether a part of the key is a signed-in user. Where there is a key and no request, that tells users from guests.
bool names_a_user(std::string_view key);

/// Whether the key is a client's address and nothing else.
constexpr bool is_address_key(std::string_view key) {
  return key.starts_with("ip:") && key.find(kPartSeparator) == std::string_view::npos;
}

}  // namespace throttle::policy
