#include "service/policy_watch.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstdio>

#include "replay/log_files.hpp"

namespace throttle::service {
namespace {

namespace fs = std::filesystem;

class Watching : public testing::Test {
 protected:
  static std::string policy_with(const std::string& settings) {
    return settings + "\nserver.watch = true\n[[rule]]\nname = 'r'\nlimit = '1/1s'\n";
  }

  void start(const std::string& settings) {
    files.write("p.toml", policy_with(settings));
    load();
  }
  void load() {
    watch.load({.file = folder / "p.toml"});
    EXPECT_FALSE(comes_due());
  }

  /// Asks as often as a server does, for that long.
  bool comes_due(base::Millis time = base::kSecond) {
    for (const base::Millis end = now + time; now < end; now += PolicyWatch::kInterval) {
      if (watch.is_due(now)) return true;
    }
    return false;
  }

  replay::LogFiles files;
  std::string deny_file = files.write("deny.txt", "192.0.2.1\n");
  fs::path folder = fs::path{deny_file}.parent_path();
  PolicyWatch watch;
  base::Millis now = 0;
};

TEST_F(Watching, CoversEachFileThatIsReadAndNoneThatIsWritten) {
  files.write("page.html", "no");
  start(
      "client.deny_files = 'deny.txt'\nresponse.page = 'page.html'\nserver.access_log = 'log'\n"
      "store.state_file = 'state'\nsite = [{ host = 'a.test', upstream = 'https://b.test', cert_file = 'cert', "
      "key_file = 'key', upstream_ca_file = 'ca' }]");
  for (const char* const name : {"log", "state", "other"}) files.write(name, "written");
  EXPECT_FALSE(comes_due());
  for (const char* const name : {"deny.txt", "page.html", "cert", "key", "ca"}) {
    files.write(name, "# changed");
    EXPECT_TRUE(comes_due()) << name;
    load();
  }
}

TEST_F(Watching, SeesARewriteThatLeavesSizeAndTimeAsTheyWere) {
  // Through a mapping, only the first write to a page moves the file's time.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(deny_file.c_str(), "r+"), std::fclose};
  void* const mapping = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file.get()), 0);
  ASSERT_NE(mapping, MAP_FAILED);
  char& second_digit = static_cast<char*>(mapping)[1];
  second_digit = '8';
  start("client.deny_files = 'deny.txt'");
  second_digit = '7';
  munmap(mapping, 1);
  EXPECT_TRUE(comes_due(PolicyWatch::kCoarsestFileTime));
  load();
  EXPECT_FALSE(comes_due(base::kMinute));
}

TEST_F(Watching, WaitsForAWriterToCloseItsFile) {
  start("client.deny_files = 'deny.txt'");
  for (const bool is_made_anew : {false, true}) {
    if (is_made_anew) fs::remove(deny_file);
    std::ofstream writer{deny_file};
    writer << "192.0.2.0/2" << std::flush;
    EXPECT_FALSE(comes_due(PolicyWatch::kRestWhileOpen - base::kSecond));
    writer << "4\n";
    writer.close();
    EXPECT_TRUE(comes_due());
    load();
  }
}

TEST_F(Watching, DoesNotWaitForeverOnAFileThatStaysOpenOrKeepsChanging) {
  start("client.deny_files = 'deny.txt'");
  {
    std::ofstream writer{deny_file, std::ios::app};
    writer << "192.0.2.2\n" << std::flush;
    EXPECT_TRUE(comes_due(PolicyWatch::kRestWhileOpen + base::kSecond));
  }
  load();
  const base::Millis first = now;
  do {
    std::ofstream{deny_file, std::ios::app} << "192.0.2.3\n";
  } while (!comes_due(PolicyWatch::kInterval) && now < first + base::kMinute);
  EXPECT_EQ(now - first, PolicyWatch::kLongestWait);
}

TEST_F(Watching, AfterAFailureWaitsForTheFileThatCausedIt) {
  start("");
  files.write("p.toml", policy_with("client.deny_files = 'later.txt'"));
  EXPECT_TRUE(comes_due());
  EXPECT_THROW(load(), base::UsageError);
  EXPECT_FALSE(comes_due(base::kMinute));
  files.write("later.txt", "192.0.2.9");
  EXPECT_TRUE(comes_due());
}

}  // namespace
}  // namespace throttle::service
