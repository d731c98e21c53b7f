#include "policy/key.hpp"

#include "base/crypto.hpp"
#include "policy/fold.hpp"
#include "policy/values/select.hpp"

namespace throttle::policy {
namespace {

void append_hashed(std::string& out, const Selector& part, std::string_view separator, std::string_view value) {
  out.append(word_for(part.kind)).append(separator);
  base::append_sha256_hex(out, value, kHashDigits);
}

/// What counts of the values that were found. Empty if the address must stand in.
std::string_view usable_value(const Selector& part, const Found& found, KeyOrigin& origin) {
  // Any choice among a caller's tokens would let it keep the real one and vary ours.
  if (part.kind != Selector::Kind::field && part.kind != Selector::Kind::basic) {
    return found.is_disputed() ? std::string_view{} : found.value();
  }
  thread_local std::string folded;
  folded.clear();
  Doubt doubt = found.doubt();
  if (doubt == Doubt::none && part.is_folded() && !append_folded(folded, found.value())) doubt = Doubt::not_utf8;
  if (doubt == Doubt::none) return part.is_folded() ? std::string_view{folded} : base::trim(found.value());
  if (origin.doubt == Doubt::none) origin = {doubt, &part};
  return {};
}

}  // namespace

bool is_hash(std::string_view text) {
  return text.size() == kHashDigits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void append_address_key(std::string& out, const ClientSettings& settings, const base::IpAddress& address) {
  out += "ip:";
  if (address.is_v4()) {
    address.append_to(out);
    return;
  }
  address.masked(settings.ipv6_prefix).append_to(out);
  out += '/';
  base::append_integer(out, settings.ipv6_prefix);
}

void append_escaped_key_part(std::string& out, std::string_view value, std::size_t parts) {
  if (parts == 1) {
    out += value;
  } else {
    for (const char& c : value) out += c == kPartSeparator ? "%2c" : c == '%' ? "%25" : std::string_view{&c, 1};
  }
}

std::string unescaped_key_part(std::string_view part) {
  std::string alone;
  while (!part.empty()) {
    const bool is_comma = part.starts_with("%2c");
    alone += is_comma ? kPartSeparator : part.front();
    part.remove_prefix(is_comma || part.starts_with("%25") ? 3 : 1);
  }
  return alone;
}

// A value that is too long is hashed, under a '#' so that no short value spells the same.
void append_key_part(std::string& out, const Selector& part, std::string_view value, std::size_t parts) {
  if (part.is_hashed) return append_hashed(out, part, ":", value);
  const std::size_t start = out.size();
  out.append(word_for(part.kind)) += ':';
  append_escaped_key_part(out, value, parts);
  if (out.size() - start <= most_bytes_of_key_part(parts)) return;
  out.resize(start);
  append_hashed(out, part, "#", value);
}

KeyOrigin append_key(std::string& out, const ClientSettings& settings, const Match& match, const Attributes& request,
                     const Caller& client, std::string* spelling) {
  using enum Selector::Kind;
  const std::vector<Selector>& parts = match.rule->by;
  KeyOrigin origin;
  for (const Selector& part : parts) {
    if (&part != parts.data()) out += kPartSeparator;
    if (part.kind == global) {
      out += word_for(global);
      continue;
    }
    std::string_view value;
    if (part.kind != ip && (part.kind != user || !client.user.empty())) {
      const Found& found = select(part, match, request, client);
      value = usable_value(part, found, origin);
      origin.is_certain &= found.is_certain();
      origin.is_folded |= value != found.value();
      if (spelling != nullptr) base::append_sha256_hex(*spelling, found.value());
    }
    origin.is_certain &= part.kind == ip || !value.empty();
    if (value.empty()) {
      append_address_key(out, settings, client.address);
    } else if (request.has_hashes && part.is_hashed && is_hash(value)) {
      out.append(word_for(part.kind)).append(":").append(value);
    } else {
      append_key_part(out, part, value, parts.size());
    }
  }
  return origin;
}

bool names_a_user(std::string_view key) {
  const auto is_user = [](std::string_view part) { return part.starts_with("user:") || part.starts_with("user#"); };
  while (!key.empty() && !is_user(key)) base::take_until(key, kPartSeparator);
  return !key.empty();
}

}  // namespace throttle::policy
