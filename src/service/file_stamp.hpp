#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

// What tells that a file has changed. All but a regular file counts as missing, so that no pipe is ever read.
namespace throttle::service {

/// Which file it is, its size and the time of its last change. That time covers its rights, and no copy can carry it
/// over. A missing file is all zeros.
using FileStamp = std::array<std::int64_t, 5>;

FileStamp stamp_of(const std::string& path);

/// A hash of the contents, good within this process. A large file takes little memory, and only its start counts.
std::size_t digest_of(const std::string& path);

}  // namespace throttle::service
