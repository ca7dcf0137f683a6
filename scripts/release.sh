#!/bin/sh
# Builds ctx-<version>-<target>.tar.gz, checksums.txt and the two installers.
set -eu

usage() {
    cat <<'TEXT'
Usage: scripts/release.sh [--target TRIPLE] [--binary FILE] [--out DIR]

  --target TRIPLE  the Rust target (default: this machine's)
  --binary FILE    package this ctx, which must run here, instead of building one
  --out DIR        where the files go (default: dist/ in the repository)

CTX_RELEASE_URL, when set, is baked into the build and the installers.
TEXT
}

fail() {
    printf 'release.sh: %s\n' "$1" >&2
    exit 1
}

repository=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
target='' binary='' out=$repository/dist
while [ $# -gt 0 ]; do
    case $1 in
    -h | --help) usage && exit 0 ;;
    --target) target=${2:?needs a target} ;;
    --binary) binary=${2:?needs a file} ;;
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

host=${target:-$(rustc -vV | sed -n 's/^host: //p')}
case $host in
'') fail 'rustc was not found; install Rust, or give --binary and --target' ;;
*-windows-*) program=ctx.exe ;;
*) program=ctx ;;
esac

if [ -n "$binary" ]; then
    binary=$(CDPATH='' cd -- "$(dirname -- "$binary")" && pwd)/$(basename -- "$binary")
    version=$("$binary" version --short) || fail "$binary does not run here"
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
# Without COPYFILE_DISABLE, macOS adds a ._ file beside each member.
COPYFILE_DISABLE=1 tar -C "$stage" -czf - "$program" README.md LICENSE-MIT LICENSE-APACHE >"$archive"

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
