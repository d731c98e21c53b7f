#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/text.hpp"

namespace throttle::http {

/// Where a byte may stand, after RFC 9110.
enum Chars : std::uint8_t {
  kTokenChars = 1,   ///< Methods and header names.
  kTargetChars = 2,  ///< Wider than a URI's: browsers send pipes, braces and raw UTF-8.
  kValueChars = 4,
  kHostChars = 8,
};

inline constexpr std::array<std::uint8_t, 256> kCharTable = [] {
  std::array<std::uint8_t, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    const char c = base::to_lower(static_cast<char>(byte));
    const auto alphanumeric_or = [c](std::string_view others) {
      return base::is_digit(c) || (c >= 'a' && c <= 'z') || others.find(c) != std::string_view::npos;
    };
    if (alphanumeric_or("!#$%&'*+-.^_`|~")) table[byte] |= kTokenChars;
    if (alphanumeric_or("-._~%:[]")) table[byte] |= kHostChars;
    if (byte > ' ' && byte != 0x7f) table[byte] |= kTargetChars | kValueChars;
    if (c == ' ' || c == '\t') table[byte] |= kValueChars;
  }
  return table;
}();

constexpr bool is_one_of(Chars chars, char c) { return (kCharTable[static_cast<unsigned char>(c)] & chars) != 0; }

/// Removes from `text` its longest prefix of such characters, and returns that.
constexpr std::string_view take_while(Chars chars, std::string_view& text) {
  std::size_t size = 0;
  while (size < text.size() && is_one_of(chars, text[size])) ++size;
  const std::string_view taken{text.data(), size};
  text.remove_prefix(size);
  return taken;
}

/// As take_while(kValueChars), but eight bytes at a time, since every header of every message comes through here.
inline std::string_view take_value(std::string_view& text) {
  constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;
  const std::string_view whole = text;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    const std::uint64_t below_space = word - kEachByte * ' ';
    const std::uint64_t is_delete = (word ^ (kEachByte * 0x7f)) - kEachByte;
    if (((below_space | is_delete) & ~word & (kEachByte * 0x80)) != 0) break;
  }
  take_while(kValueChars, text);
  return whole.substr(0, whole.size() - text.size());
}

constexpr bool consists_of(Chars chars, std::string_view text) {
  take_while(chars, text);
  return text.empty();
}

/// Calls `visit` with each element of a comma-separated value that is not empty.
template <typename Visit>
constexpr void for_each_element(std::string_view list, Visit visit) {
  while (!list.empty()) {
    if (const std::string_view element = base::trim(base::take_until(list, ',')); !element.empty()) visit(element);
  }
}

}  // namespace throttle::http
