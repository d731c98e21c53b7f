#include "shortener/database/postgres/open.hpp"

#include "embedded/shortener_postgres_format_2.hpp"
#include "shortener/database/postgres/connection.hpp"

namespace throttle::shortener {
namespace {

std::int64_t postgres_format(Database& database) {
  // Not by to_regclass, whose cache may not know yet what another server has just made.
  if (!database.query_integer("SELECT 1 FROM pg_tables WHERE tablename = 'shortener_format' AND schemaname = ANY "
                              "(current_schemas(false))")) {
    return kBlankFormat;
  }
  const std::int64_t format = database.query_integer("SELECT version FROM shortener_format").value_or(kBlankFormat);
  refuse_newer_format(format);
  return format;
}

/// Returns the format that it found, which is kFormat if another process was first.
std::int64_t upgrade_postgres(Database& database) {
  if (!database.query_integer("SELECT 1 WHERE getdatabaseencoding() IN ('UTF8', 'SQL_ASCII')")) {
    throw DatabaseError{"its encoding can't hold every title; make it with `createdb -E UTF8 -T template0`"};
  }
  database.set_lock_timeout(kUpgradeLockTimeout);
  Transaction transaction{database};
  const std::int64_t format = postgres_format(database);
  if (format < 2) database.run_script(std::string{embedded::shortener_postgres_format_2});
  transaction.commit();
  return format;
}

}  // namespace

OpenedDatabase open_postgres(const std::string& url, Workload workload) {
  auto database =
      std::make_unique<PostgresConnection>(url, workload == Workload::requests ? 5 * base::kSecond : base::kMinute);
  std::int64_t format = postgres_format(*database);
  if (format < kFormat) {
    PostgresConnection upgrader{url, kUpgradeLockTimeout};
    format = upgrade_postgres(upgrader);
  }
  return {std::move(database), format};
}

}  // namespace throttle::shortener
