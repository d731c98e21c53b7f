#include "service/file_stamp.hpp"

#include <sys/stat.h>

#include <boost/container_hash/hash.hpp>
#include <fstream>
#include <string_view>

namespace throttle::service {

FileStamp stamp_of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return {};
  return {static_cast<std::int64_t>(file.st_dev), static_cast<std::int64_t>(file.st_ino), file.st_size,
          file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

std::size_t digest_of(const std::string& path) {
  constexpr std::size_t kMostBytes = 32 << 20;  // No file of a policy may be larger.
  std::size_t digest = 0;
  if (stamp_of(path) == FileStamp{}) return digest;
  std::ifstream file{path, std::ios::binary};
  std::array<char, 16'384> piece{};
  for (std::size_t done = 0; file && done < kMostBytes; done += piece.size()) {
    file.read(piece.data(), std::ssize(piece));
    const std::string_view bytes{piece.data(), static_cast<std::size_t>(file.gcount())};
    boost::hash_combine(digest, std::hash<std::string_view>{}(bytes));
  }
  return digest;
}

}  // namespace throttle::service
