#!/usr/bin/env bash
# Installs what one job needs and this machine lacks: provide.sh JOB..., for each need_JOB below
#
# Compilers and libraries come from apt, which may remove nothing. Servers are only unpacked, into .tools/, since
# installing one would start it as a service. So is PHP, whose packages add a timer and restart web servers.
# A server that is already on PATH is used as it is.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:$PWD/.tools/bin

packages=()
declare -A servers=() # program -> the packages that hold it
bundles=()

have() { command -v "$1" >/dev/null; }
library() { packages+=("$@"); }
program() { have "$1" || packages+=("${2:-$1}"); }
server() { have "$1" || servers[$1]=${*:2}; }
bundle() { bundles+=("$1"); } # bundle_NAME lists its packages

boost=''
if grep -qs bookworm /etc/os-release; then boost=1.81; fi # Debian 12's default Boost is too old

need_library() {
  program g++
  program cmake
  program ninja ninja-build
  program pkg-config pkgconf
  library "libboost$boost-dev" "libboost-json$boost-dev" libcctz-dev libcurl4-openssl-dev libev-dev libfmt-dev \
    libhiredis-dev libicu-dev libre2-dev libsodium-dev libspdlog-dev libssl-dev libtomlplusplus-dev tzdata
}

need_gateway() {
  need_library
  program esbuild
  library libnghttp2-dev libprotozero-dev liburing-dev prometheus-cpp-dev
}

need_build() {
  need_gateway
  library "libboost-url$boost-dev" libcli11-dev libcpp-httplib-dev libcsv-dev libpq-dev libqrencode-dev libsqlite3-dev \
    libyaml-cpp-dev zlib1g-dev
}

need_node() {
  program node nodejs
  program npm
}

need_test_libraries() {
  need_build
  library libgtest-dev libgmock-dev librapidcheck-dev
}

need_redis_and_nginx() {
  server redis-server redis-server redis-tools
  server redis-sentinel redis-sentinel redis-tools
  server redis-cli redis-tools
  server nginx nginx
}

need_clang() {
  program clang++-19 clang-19
  program mold
  library libclang-rt-19-dev
}

need_test() {
  need_test_libraries
  need_node
  need_redis_and_nginx
  server caddy caddy
  server haproxy haproxy
  server promtool prometheus
  program h2load nghttp2-client
  have chromium-browser || program chromium
  program curl
  program git
  program openssl
  program sqlite3
  program zbarimg zbar-tools
  bundle postgresql
}

need_java() {
  program javac default-jdk-headless
  library libjackson2-databind-java libjakarta-annotation-api-java libspring-web-servlet-java libtomcat10-embed-java \
    tomcat-jakartaee-migration
}

need_apps() {
  need_build
  need_node
  need_java
  need_redis_and_nginx
  library python3 python3-distutils
  bundle php
  bundle applications
}

need_sanitize() {
  need_test
  need_fuzz
}

need_soak() {
  need_build
  need_redis_and_nginx
  program node nodejs
  program openssl
  library libbenchmark-dev
}

need_bench() {
  need_soak
  need_apps
  server redis-benchmark redis-tools
  server haproxy haproxy
  program h2load nghttp2-client
  program mawk
  program sqlite3
  program /usr/bin/time time
  bundle postgresql
}

need_format() {
  need_node
  program clang-format-19
}

need_lint() {
  need_format
  need_test_libraries
  need_clang
  program clang-tidy-19
  program shellcheck
  need_java
  library checkstyle flake8 libbenchmark-dev mypy
  bundle php
}

need_fuzz() {
  need_test_libraries
  need_clang
  program llvm-symbolizer-19 llvm-19
}

need_package() {
  need_build
  program dpkg-shlibdeps dpkg-dev
}

# Packages named php-* are libraries, or stand for a package of this Debian's version of PHP.
php_packages() {
  apt-cache depends --important --recurse "$@" | grep -E '^php(-|[0-9.]+-(cli|common|fpm|opcache|curl|igbinary|intl|mbstring|mysql|redis|xml)$)'
}

bundle_php() { php_packages php-cli php-fpm php-curl php-intl php-mbstring php-mysql php-redis php-xml php-codesniffer; }

bundle_applications() {
  echo python3-django python3-asgiref python3-sqlparse python3-tz wordpress mariadb-server-core composer jsonlint
  php_packages php-laravel-framework composer | grep '^php-'
}

bundle_postgresql() { apt-cache depends postgresql | grep -oE 'postgresql-[0-9]+$' | sed 'p; s/-/-client-/'; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    echo "There is no sudo here. Run this as root, then try again: $*" >&2
    exit 1
  fi
}

update_lists_once() {
  [[ -v lists_updated ]] && return
  lists_updated=1
  as_root apt-get update -qq || echo 'Going on with the package lists that there are.' >&2
}

install_missing() {
  local package missing=()
  for package in $(printf '%s\n' "$@" | sort -u); do
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  update_lists_once
  as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get install -y -qq \
    -o DPkg::Lock::Timeout=120 -o Dpkg::Use-Pty=0 --no-install-recommends --no-remove "${missing[@]}" >/dev/null
}

shared_libraries_of() {
  dpkg-deb --field "$1" Depends | tr ',' '\n' |
    awk '$1 ~ /^(lib|zlib)/ && $1 !~ /^lib(js|apache2)-|-tools$/ { print $1 }'
}

unpack() {
  local deb libraries=()
  downloads=$(mktemp -d)
  trap 'rm -rf "$downloads"' EXIT
  if ((EUID == 0)); then chown _apt "$downloads"; fi # apt downloads without privileges
  (cd "$downloads" && apt-get download -qq "$@")
  mkdir -p .tools/bin .tools/unpacked
  for deb in "$downloads"/*.deb; do
    dpkg-deb --extract "$deb" .tools/debian
    mapfile -t -O "${#libraries[@]}" libraries < <(shared_libraries_of "$deb")
  done
  rm -rf "$downloads"
  install_missing "${libraries[@]}"
}

unpack_servers() {
  local name wanted
  read -ra wanted <<<"${servers[*]}"
  echo "Unpacking ${!servers[*]} into .tools/"
  update_lists_once
  unpack "${wanted[@]}"
  for name in "${!servers[@]}"; do
    ln -sf "../$(cd .tools && find debian/usr/*bin -name "$name")" ".tools/bin/$name"
  done
}

unpack_bundle() {
  local wanted recipe
  recipe=$(declare -f "bundle_$1") # a bundle that has changed is unpacked again
  [[ -e .tools/unpacked/$1 && $(<".tools/unpacked/$1") == "$recipe" ]] && return
  echo "Unpacking $1 into .tools/"
  update_lists_once
  read -ra wanted <<<"$("bundle_$1" | xargs)"
  unpack "${wanted[@]}"
  echo "$recipe" >".tools/unpacked/$1"
}

for job in "$@"; do "need_$job"; done
if ! have apt-get; then
  echo "There is no apt here. Make sure that you have the like of Debian's ${packages[*]} ${servers[*]} ${bundles[*]}" >&2
  exit 0
fi
install_missing "${packages[@]}"
if ((${#servers[@]} > 0)); then unpack_servers; fi
for name in "${bundles[@]}"; do unpack_bundle "$name"; done
