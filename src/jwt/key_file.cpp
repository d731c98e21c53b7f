#include "jwt/key_file.hpp"

#include <fmt/core.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <boost/json/parser.hpp>

#include "base/errors.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "jwt/c_api.hpp"
#include "jwt/encoding.hpp"

namespace throttle::jwt {
namespace {

constexpr std::size_t kMaxKeys = 1000;
constexpr int kLeastRsaBits = 2048;
constexpr int kMostRsaBits = 8192;

using PublicKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using ParameterList = Owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free>;

struct Curve {
  std::string_view in_jwk;
  const char* in_openssl;
  KeyType type;
  std::size_t coordinate_bytes = 0;  ///< 0 for an Edwards curve, whose key is one string.
};

constexpr auto kCurves = std::to_array<Curve>({
    {"P-256", "prime256v1", KeyType::p256, 32},
    {"P-384", "secp384r1", KeyType::p384, 48},
    {"P-521", "secp521r1", KeyType::p521, 66},
    {"secp256k1", "secp256k1", KeyType::secp256k1, 32},
    {"Ed25519", "ED25519", KeyType::ed25519},
    {"Ed448", "ED448", KeyType::ed448},
});

[[noreturn]] void fail_on_key_type() {
  throw base::UsageError{"a key is of an unknown type: use RSA, P-256, P-384, P-521, secp256k1, Ed25519 or Ed448"};
}

[[noreturn]] void fail_on_damaged_key() { throw base::UsageError{"a key is damaged: export it again"}; }

[[noreturn]] void fail_on_private_key() {
  throw base::UsageError{"this is a private key: give only its public half, as `openssl pkey -pubout` prints it"};
}

KeyType type_of(const EVP_PKEY* key) {
  if (const bool is_pss = EVP_PKEY_is_a(key, "RSA-PSS") == 1; is_pss || EVP_PKEY_is_a(key, "RSA") == 1) {
    const int bits = EVP_PKEY_get_bits(key);
    if (bits >= kLeastRsaBits && bits <= kMostRsaBits) return is_pss ? KeyType::rsa_pss : KeyType::rsa;
    throw base::UsageError{
        fmt::format("an RSA key has {} bits: use one of {} to {}", bits, kLeastRsaBits, kMostRsaBits)};
  }
  std::array<char, 64> group{};
  EVP_PKEY_get_group_name(key, group.data(), group.size(), nullptr);
  for (const Curve& curve : kCurves) {
    if (std::string_view{group.data()} == curve.in_openssl || EVP_PKEY_is_a(key, curve.in_openssl) == 1) {
      return curve.type;
    }
  }
  fail_on_key_type();
}

Key key_of(PublicKey key) {
  if (!key) fail_on_damaged_key();
  const KeyType type = type_of(key.get());
  return {.type = type, .public_key = std::move(key)};
}

std::string binary_member(const boost::json::object& jwk, std::string_view name) {
  // Some issuers write plain base64 here.
  std::string text{text_member(jwk, name)};
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::string bytes = base64url_decoded(text).value_or("");
  if (bytes.empty()) fail_on_damaged_key();
  return bytes;
}

PublicKey built_key(const char* type, const ParameterList& list) {
  const Owned<OSSL_PARAM, OSSL_PARAM_free> parameters{OSSL_PARAM_BLD_to_param(list.get())};
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context{EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr)};
  EVP_PKEY* key = nullptr;
  if (parameters && context && EVP_PKEY_fromdata_init(context.get()) == 1) {
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
  }
  return PublicKey{key};
}

PublicKey rsa_key(const boost::json::object& jwk) {
  const auto number = [&](std::string_view name) {
    const std::string bytes = binary_member(jwk, name);
    return Owned<BIGNUM, BN_free>{BN_bin2bn(unsigned_bytes(bytes), static_cast<int>(bytes.size()), nullptr)};
  };
  const auto modulus = number("n");
  const auto exponent = number("e");
  const ParameterList list{OSSL_PARAM_BLD_new()};
  // Under an exponent of 1, anyone could sign.
  if (!list || !modulus || !exponent || BN_num_bits(exponent.get()) < 2) return {};
  OSSL_PARAM_BLD_push_BN(list.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
  OSSL_PARAM_BLD_push_BN(list.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  return built_key("RSA", list);
}

PublicKey curve_key(const boost::json::object& jwk) {
  const auto* const curve = std::ranges::find(kCurves, text_member(jwk, "crv"), &Curve::in_jwk);
  if (curve == kCurves.end()) fail_on_key_type();
  if (curve->coordinate_bytes == 0) {
    const std::string x = binary_member(jwk, "x");
    return PublicKey{EVP_PKEY_new_raw_public_key_ex(nullptr, curve->in_openssl, nullptr, unsigned_bytes(x), x.size())};
  }
  std::string point{"\x04"};  // Uncompressed.
  for (const std::string_view name : {"x", "y"}) {
    // Some issuers drop leading zeros, and some add one.
    std::string coordinate = binary_member(jwk, name);
    coordinate.erase(0, coordinate.find_first_not_of('\0'));
    if (coordinate.size() > curve->coordinate_bytes) return {};
    point.append(curve->coordinate_bytes - coordinate.size(), '\0').append(coordinate);
  }
  const ParameterList list{OSSL_PARAM_BLD_new()};
  if (!list) return {};
  OSSL_PARAM_BLD_push_utf8_string(list.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve->in_openssl, 0);
  OSSL_PARAM_BLD_push_octet_string(list.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size());
  return built_key("EC", list);
}

Key read_jwk(const boost::json::object& jwk) {
  const std::string_view type = text_member(jwk, "kty");
  const std::string_view use = text_member(jwk, "use");
  const boost::json::value* const operations = jwk.if_contains("key_ops");
  if (type == "oct") throw base::UsageError{"a key is a shared secret: give that as `secret`, in place of `keys`"};
  if (jwk.contains("d")) fail_on_private_key();
  if ((!use.empty() && use != "sig") || (operations != nullptr && !is_or_lists(*operations, "verify"))) {
    throw base::UsageError{R"(a key is not for signatures: give one with "use": "sig")"};
  }
  if (jwk.contains("x5c") && !jwk.contains("n") && !jwk.contains("x")) {
    throw base::UsageError{R"(a key has only "x5c": give that certificate in PEM, or a JWK with the key itself)"};
  }
  Key key = key_of(type == "RSA" ? rsa_key(jwk) : curve_key(jwk));
  key.id = text_member(jwk, "kid");
  key.algorithm = text_member(jwk, "alg");
  if (!key.algorithm.empty() && !key.allows(key.algorithm)) {
    throw base::UsageError{fmt::format(R"(a key cannot verify its own "alg", {}: correct it)", excerpt(key.algorithm))};
  }
  return key;
}

Keys read_jwks(const boost::json::object& document) {
  if (document.contains("kty")) return {read_jwk(document)};
  if (const std::string_view url = text_member(document, "jwks_uri"); !url.empty()) {
    throw base::UsageError{fmt::format(R"(this is a discovery document: use its "jwks_uri", {})", excerpt(url))};
  }
  const boost::json::value* const list = document.if_contains("keys");
  if (list == nullptr || !list->is_array()) throw base::UsageError{R"(this JSON has no list of "keys": give a JWKS)"};
  Keys keys;
  std::string fault = R"(the list of "keys" holds none: add the issuer's public key)";
  for (const boost::json::value& jwk : list->get_array()) {
    try {
      if (jwk.is_object()) keys.push_back(read_jwk(jwk.get_object()));
    } catch (const base::UsageError& error) {
      fault = error.what();
    }
  }
  if (keys.empty()) throw base::UsageError{fault};
  return keys;
}

PublicKey key_in_der(std::string_view label, const unsigned char* der, long size) {
  if (label == PEM_STRING_PUBLIC) return PublicKey{d2i_PUBKEY(nullptr, &der, size)};
  if (label == PEM_STRING_RSA_PUBLIC) return PublicKey{d2i_PublicKey(EVP_PKEY_RSA, nullptr, &der, size)};
  if (label != PEM_STRING_X509) fail_on_key_type();
  const Owned<X509, X509_free> certificate{d2i_X509(nullptr, &der, size)};
  return PublicKey{certificate ? X509_get_pubkey(certificate.get()) : nullptr};
}

void free_openssl_memory(void* memory) { OPENSSL_free(memory); }

Keys read_pem(std::string_view text) {
  if (text.find("PRIVATE KEY-----") != std::string_view::npos) fail_on_private_key();
  const Owned<BIO, BIO_free> input{BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))};
  Keys keys;
  char* label = nullptr;
  char* headers = nullptr;
  unsigned char* der = nullptr;
  for (long size = 0; input && PEM_read_bio(input.get(), &label, &headers, &der, &size) == 1;) {
    using Memory = Owned<void, free_openssl_memory>;
    const std::array<Memory, 3> owners{Memory{label}, Memory{headers}, Memory{der}};
    keys.push_back(key_of(key_in_der(label, der, size)));
  }
  if (keys.empty() || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) fail_on_damaged_key();
  return keys;
}

std::string without_indents(std::string_view text) {
  std::string lines;
  while (!text.empty()) lines.append(base::trim(base::take_until(text, '\n'))) += '\n';
  return lines;
}

[[noreturn]] void fail_on_bad_json(std::string_view text) {
  boost::json::parser parser;
  boost::json::error_code error;
  const std::string_view read = text.substr(0, parser.write(text, error));
  throw base::UsageError{fmt::format("the JSON is broken at its line {} ({}): correct it",
                                     std::ranges::count(read, '\n') + 1, error.message())};
}

}  // namespace

Keys parse_keys(std::string_view text) {
  if (text.size() > kMaxKeyFileBytes) throw base::UsageError{"too large for a set of keys: keep it within 1 MiB"};
  text = base::without_bom(text);
  const OpensslErrorScope errors;
  const auto document = parse_object(text);
  if (!document && text.find("-----BEGIN ") == std::string_view::npos) {
    if (base::trim(text).starts_with('{')) fail_on_bad_json(text);
    throw base::UsageError{R"(neither JSON nor PEM: give a JWKS, as in {"keys":[...]}, or a public key in PEM)"};
  }
  Keys keys = document ? read_jwks(*document) : read_pem(without_indents(text));
  if (keys.size() > kMaxKeys) throw base::UsageError{fmt::format("too many keys: keep to {}", kMaxKeys)};
  return keys;
}

}  // namespace throttle::jwt
