// Hosts are read as by https://url.spec.whatwg.org/#host-parsing.
#include "shortener/link/host.hpp"

#include <unicode/bytestream.h>
#include <unicode/idna.h>

#include <memory>
#include <stdexcept>

#include "base/text.hpp"
#include "policy/syntax.hpp"

namespace throttle::shortener {
namespace {

std::unique_ptr<const icu::IDNA> open_uts46() {
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<const icu::IDNA> uts46{icu::IDNA::createUTS46Instance(
      UIDNA_NONTRANSITIONAL_TO_ASCII | UIDNA_NONTRANSITIONAL_TO_UNICODE | UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ,
      status)};
  if (U_FAILURE(status) != 0) throw std::runtime_error{std::string{"ICU cannot be used: "} + u_errorName(status)};
  return uts46;
}

const icu::IDNA& shared_uts46() {
  static const auto kUts46 = open_uts46();
  return *kUts46;
}

/// Empty if it is not valid.
std::string name_to_ascii(const std::string& name) {
  constexpr std::uint32_t kPassedByBrowsers = UIDNA_ERROR_LEADING_HYPHEN | UIDNA_ERROR_TRAILING_HYPHEN |
                                              UIDNA_ERROR_HYPHEN_3_4 | UIDNA_ERROR_LABEL_TOO_LONG |
                                              UIDNA_ERROR_DOMAIN_NAME_TOO_LONG;
  std::string ascii;
  icu::StringByteSink sink{&ascii};
  icu::IDNAInfo info;
  UErrorCode status = U_ZERO_ERROR;
  shared_uts46().nameToASCII_UTF8(name, sink, info, status);
  return U_FAILURE(status) != 0 || (info.getErrors() & ~kPassedByBrowsers) != 0 ? std::string{} : ascii;
}

std::string_view without_root_dot(std::string_view host) {
  return host.ends_with('.') ? host.substr(0, host.size() - 1) : host;
}

/// Such a host is an IPv4 address, or else a mistake.
bool ends_in_number(std::string_view host) {
  host = without_root_dot(host);
  const std::string_view last = host.substr(host.rfind('.') + 1);
  return base::starts_with_ignoring_case(last, "0x")
             ? last.find_first_not_of("0123456789abcdefABCDEF", 2) == std::string_view::npos
             : std::ranges::all_of(last, base::is_digit);
}

std::optional<std::uint32_t> ipv4_number(std::string_view part) {
  if (!base::starts_with_ignoring_case(part, "0x")) {
    return base::parse_integer<std::uint32_t>(part, part.starts_with('0') ? 8 : 10);
  }
  return part.size() == 2 ? 0 : base::parse_integer<std::uint32_t>(part.substr(2), 16);
}

/// Up to four numbers, of which the last fills all the bytes that are left.
std::optional<base::IpAddress> ipv4_address(std::string_view rest) {
  std::array<std::uint8_t, 4> bytes{};
  std::size_t filled = 0;
  for (; filled < 3 && rest.find('.') != std::string_view::npos; ++filled) {
    const auto number = ipv4_number(base::take_until(rest, '.'));
    if (!number || *number > 255) return std::nullopt;
    bytes[filled] = static_cast<std::uint8_t>(*number);
  }
  auto last = ipv4_number(rest);
  if (!last) return std::nullopt;
  for (std::size_t at = bytes.size(); at > filled; *last >>= 8) bytes[--at] = static_cast<std::uint8_t>(*last);
  return *last == 0 ? std::optional{base::IpAddress::v4(bytes)} : std::nullopt;
}

}  // namespace

std::optional<base::IpAddress> address_of_host(std::string_view host) {
  if (!host.starts_with('[')) return ipv4_address(without_root_dot(host));
  const bool is_ipv6 = host.ends_with(']') && host.find(':') != std::string_view::npos;
  return is_ipv6 ? base::IpAddress::parse(host.substr(1, host.size() - 2)) : std::nullopt;
}

std::optional<std::string> ascii_host(std::string_view written) {
  if (written.starts_with('[')) return address_of_host(written) ? std::optional<std::string>{written} : std::nullopt;
  std::string name;
  policy::append_decoded(name, written);
  // Punycode is taken on trust, as by Chromium: it may be of characters that are newer than ICU's tables.
  if (!base::is_ascii(name)) name = name_to_ascii(name);
  const bool is_name = policy::is_word(name, "-_.") && !name.starts_with('.') && name.find("..") == std::string::npos;
  if (!is_name || (ends_in_number(name) && !address_of_host(name))) return std::nullopt;
  return name;
}

std::string unicode_host(std::string_view ascii) {
  std::string name;
  icu::StringByteSink sink{&name};
  icu::IDNAInfo faults;
  UErrorCode status = U_ZERO_ERROR;
  shared_uts46().nameToUnicodeUTF8(ascii, sink, faults, status);
  return name;
}

}  // namespace throttle::shortener
