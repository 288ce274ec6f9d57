# shellcheck shell=bash
# Makes a folder with another release of Debian in it, for chroot. Source common.sh first.

# Prints where this machine's apt gets Debian from, or what SEQFS_DEBIAN_MIRROR says.
debian_mirror() {
  local mirror=${SEQFS_DEBIAN_MIRROR:-}
  if [[ -z $mirror ]]; then
    as_root apt-get update -qq </dev/null >&2
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  fi
  [[ -n $mirror ]] || fail "apt knows no mirror of Debian; name one in SEQFS_DEBIAN_MIRROR"
  echo "$mirror"
}

# bootstrap_debian RELEASE FOLDER: the smallest system that has apt, unless it is there already.
bootstrap_debian() {
  local name=$1 folder=$2 mirror proxy=${http_proxy:-}
  [[ ! -e $folder/bootstrapped ]] || return 0
  install_packages debian-archive-keyring debootstrap
  mirror=$(exclusively packages debian_mirror)
  eval "$(apt-config shell proxy Acquire::http::Proxy)"
  say "installing Debian $name in $folder"
  as_root rm -rf --one-file-system "$folder"
  if ! as_root env http_proxy="$proxy" debootstrap --variant=minbase --force-check-gpg \
    "$name" "$folder" "$mirror" </dev/null >"$folder.log" 2>&1; then
    tail "$folder.log" >&2
    fail "debootstrap failed; all of its output is in $folder.log"
  fi
  # Its apt has to find the mirror in the way that this machine's does.
  as_root cp /etc/hosts "$folder/etc/hosts"
  apt-config dump Acquire::http::Proxy | as_root tee "$folder/etc/apt/apt.conf.d/proxy" >/dev/null
  as_root mknod -m 666 "$folder/dev/fuse" c 10 229
  as_root touch "$folder/bootstrapped"
}
