#!/bin/sh
# Installs lspsteer into ~/.local/bin, or into $LSPSTEER_INSTALL_DIR. It changes nothing else, and nothing if it fails.
# $LSPSTEER_DOWNLOAD_URL names another folder with the release's files, such as a mirror or a file:// address.
set -eu
release=''

fail() {
  echo "lspsteer: $1" >&2
  exit 1
}

# The script does nothing until its last line has arrived.
main() {
  platform="$(uname -s) $(uname -m)"
  case $platform in
    'Linux x86_64') target=x86_64-unknown-linux-gnu ;;
    'Linux aarch64' | 'Linux arm64') target=aarch64-unknown-linux-gnu ;;
    'Darwin x86_64') target=x86_64-apple-darwin ;;
    'Darwin arm64') target=aarch64-apple-darwin ;;
    MINGW* | MSYS* | CYGWIN*) fail 'on Windows, install it with npm or pip, or unpack the zip file of the release' ;;
    *) fail "there is no binary for $platform; build it from source with cargo" ;;
  esac
  release=${LSPSTEER_DOWNLOAD_URL:-$release}
  [ -n "$release" ] || fail "this build has no address to download from; set LSPSTEER_DOWNLOAD_URL"
  folder=${LSPSTEER_INSTALL_DIR:-$HOME/.local/bin}
  archive=lspsteer-$target.tar.gz

  scratch=$(mktemp -d)
  staged=$folder/.lspsteer-$$
  trap 'rm -rf "$scratch" "$staged"' EXIT
  trap 'exit 1' HUP INT TERM
  for name in SHA256SUMS "$archive"; do
    reason=$(curl --fail --location --silent --show-error --proto-redir =https --output "$scratch/$name" "$release/$name" 2>&1) ||
      fail "cannot download $release/$name: $reason"
  done
  if command -v sha256sum > /dev/null; then sum=$(sha256sum < "$scratch/$archive"); else sum=$(shasum -a 256 < "$scratch/$archive"); fi
  grep -qxF "${sum%% *}  $archive" "$scratch/SHA256SUMS" || fail "$archive does not match its checksum"

  tar -xzf "$scratch/$archive" -C "$scratch"
  program=$scratch/lspsteer-$target/lspsteer
  version=$("$program" --version 2>&1) || fail "the binary for $platform does not run here, as without glibc; build it from source with cargo"
  # A rename leaves a running daemon its old file.
  reason=$({ mkdir -p "$folder" && cp "$program" "$staged" && mv -f "$staged" "$folder/lspsteer"; } 2>&1) ||
    fail "cannot write to $folder: $reason"
  echo "Installed $version in $folder"
  case :$PATH: in
    *:"$folder":*) ;;
    *) echo "Add that folder to PATH, so that agents can run it." ;;
  esac
}

main
