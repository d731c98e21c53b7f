#!/usr/bin/env bash
# Packs the programs of a finished build as BUILD/throttle_VERSION_ARCHITECTURE.deb: package.sh [BUILD]
set -euo pipefail
umask 022

build=${1:-build}
version=$(sed -nE 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
architecture=$(dpkg --print-architecture)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/throttle
docs=$root/usr/share/doc/throttle

install -D --strip -t "$root/usr/bin" "$build"/bin/{throttle,shortener}
install -d "$root/etc/throttle"
install -D -m 644 -t "$root/usr/share/throttle" packaging/etc/*.{toml,env} # postinst copies them
install -D -m 644 packaging/etc/throttle.logrotate "$root/etc/logrotate.d/throttle"
install -D -m 644 -t "$root/lib/systemd/system" packaging/systemd/*.{service,socket}
for unit in throttle.service shortener.service; do
  install -D -m 644 -t "$root/lib/systemd/system/$unit.d" packaging/systemd/common.conf
done
install -D -m 644 LICENSE "$docs/copyright"
cp -r --no-preserve=mode README.md docs examples "$docs"

install -D -t "$root/DEBIAN" packaging/debian/{postinst,prerm,postrm}
find "$root/etc" -type f -printf '/etc/%P\n' | sort >"$root/DEBIAN/conffiles"
(cd "$root" && find usr lib -type f -exec md5sum {} + >DEBIAN/md5sums)
touch "$work/debian/control" # dpkg-shlibdeps insists on one
libraries=$(cd "$work" && dpkg-shlibdeps -O "$root"/usr/bin/*)
sed -e "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$(du -sk "$root" | cut -f 1)/" \
  -e "s/@LIBRARIES@/${libraries#shlibs:Depends=}/" packaging/debian/control >"$root/DEBIAN/control"

dpkg-deb --root-owner-group --build "$root" "$build/throttle_${version}_$architecture.deb"
