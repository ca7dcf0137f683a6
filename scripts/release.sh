#!/bin/sh
# Builds ctx-<version>-<target>.tar.gz, checksums.txt, the two installers and the npm packages.
set -eu

usage() {
    cat <<'TEXT'
Usage: scripts/release.sh [--target TRIPLE] [--binary FILE [--runner PROGRAM]] [--out DIR]

  --target TRIPLE  the Rust target (default: this machine's)
  --binary FILE    package this ctx, which must run here, instead of building one
  --runner PROGRAM what runs that file here, such as wine
  --out DIR        where the files go (default: dist/ in the repository)

CTX_RELEASE_URL, when set, is baked into the build and the installers.
CTX_NPM_PACKAGE names the npm package. Without it, the packages can be installed
from their files, but not published.
TEXT
}

fail() {
    printf 'release.sh: %s\n' "$1" >&2
    exit 1
}

repository=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
target='' binary='' runner='' out=$repository/dist
while [ $# -gt 0 ]; do
    case $1 in
    -h | --help) usage && exit 0 ;;
    --target) target=${2:?needs a target} ;;
    --binary) binary=${2:?needs a file} ;;
    --runner) runner=${2:?needs a program} ;;
    --out) out=${2:?needs a folder} ;;
    *) usage >&2 && fail "unknown argument: $1" ;;
    esac
    shift 2
done

# The address is pasted into quoted strings of both installers.
url=${CTX_RELEASE_URL:-}
case $url in
*[!A-Za-z0-9:/._~%@+=-]*) fail "CTX_RELEASE_URL has a character that needs percent-encoding: $url" ;;
esac
case $url in
'' | https://* | http://localhost[:/]* | http://127.0.0.1[:/]*) ;;
*) fail "ctx would refuse CTX_RELEASE_URL, which must be an https:// address, or http:// on this machine: $url" ;;
esac

package=${CTX_NPM_PACKAGE:-@ctx-unpublished/ctx}
case $package in
*[!a-z0-9@/._-]*) fail "CTX_NPM_PACKAGE is no name for an npm package: $package" ;;
esac
if [ -n "${CTX_NPM_PACKAGE:-}" ]; then private=false; else private=true; fi

host=${target:-$(rustc -vV | sed -n 's/^host: //p')}
case $host in
'') fail 'rustc was not found; install Rust, or give --binary and --target' ;;
*-windows-*) program=ctx.exe ;;
*) program=ctx ;;
esac
case $host in
*-linux-gnu) os=linux ;;
*-apple-darwin) os=darwin ;;
*-windows-*) os=win32 ;;
*) os='' ;;
esac
case $host in
x86_64-*) cpu=x64 ;;
aarch64-*) cpu=arm64 ;;
*) cpu='' ;;
esac

if [ -n "$binary" ]; then
    binary=$(CDPATH='' cd -- "$(dirname -- "$binary")" && pwd)/$(basename -- "$binary")
    version=$(${runner:+"$runner"} "$binary" version --short) || fail "$binary does not run here"
else
    version=$(cd "$repository" && cargo pkgid --locked ctx | sed 's/.*[#@]//')
    binary=$(
        cd "$repository"
        # Named outright, or a folder in cargo's configuration would leave an older build to be packaged.
        export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-target}"
        CTX_BUILD_COMMIT=$(git rev-parse --short HEAD 2>/dev/null || echo unknown) \
        CTX_BUILD_DATE=$(date -u +%Y-%m-%dT%H:%M:%SZ) \
            cargo build --release --locked --bin ctx ${target:+--target "$target"} >&2 || exit
        cd "$CARGO_TARGET_DIR/$target/release" && echo "$PWD/$program"
    )
fi
[ -n "$version" ] || fail 'the version could not be read'

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp "$binary" "$stage/$program"
cp "$repository/README.md" "$repository/LICENSE-MIT" "$repository/LICENSE-APACHE" "$stage"

mkdir -p "$out"
cd "$out"
archive=ctx-$version-$host.tar.gz
# Without this, macOS adds a ._ file beside each member.
export COPYFILE_DISABLE=1
tar -C "$stage" -czf - "$program" README.md LICENSE-MIT LICENSE-APACHE >"$archive"

# Packs $stage/package with a manifest from scripts/npm. An npm package is a plain tarball.
pack() {
    sed -e "s|@NAME@|$package|g; s|@VERSION@|$version|; s|@PRIVATE@|$private|" \
        -e "s|@OS@|$os|; s|@CPU@|$cpu|" "$repository/scripts/npm/$1" |
        if [ "$os" = linux ]; then cat; else grep -v '"libc"'; fi >"$stage/package/package.json"
    cp "$stage"/LICENSE-* "$stage/package"
    tar -C "$stage" -czf - package >"$2"
    rm -r "$stage/package"
}

if grep -q "@NAME@-$os-$cpu\"" "$repository/scripts/npm/package.json.in"; then
    mkdir -p "$stage/package/bin"
    mv "$stage/$program" "$stage/package/bin"
    echo "$package" >"$stage/package/bin/ctx.npm"
    pack platform.json.in "ctx-npm-$version-$os-$cpu.tgz"

    mkdir "$stage/package"
    cp "$repository"/scripts/npm/*.cjs "$stage/README.md" "$stage/package"
    pack package.json.in "ctx-npm-$version.tgz"
fi

for installer in install.sh install.ps1; do
    sed "/# Filled in by release.sh/s|''|'$url'|" "$repository/scripts/$installer" >"$installer"
done

# Every archive in the folder is listed, so that runs for several targets add up to one release.
if command -v sha256sum >/dev/null 2>&1; then
    sha256sum ctx-*.tar.gz
else
    shasum -a 256 ctx-*.tar.gz
fi >checksums.txt

echo "$PWD/$archive"
