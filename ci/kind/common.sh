# Settings and functions that the scripts in this directory share.
# shellcheck shell=bash disable=SC2034

KUBERNETES_VERSION=1.34.3
COREDNS_VERSION=1.8.4
DEBIAN_RELEASE=trixie

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${OLMCONFORM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/olmconform}/kind

say() { echo "$*" >&2; }

# Exit status 3 is the suite's own for "the cluster could not be brought up".
die() { say "$*"; exit 3; }

# cached NAME COMMAND...: prints the path of a directory that "COMMAND... DIRECTORY" has filled.
# The path depends on the command, so changing a package list fetches again.
cached() {
  local dir
  dir=$cache/$1-$(echo "${*:2}" | sha256sum | cut -c1-8)
  if [ ! -e "$dir.complete" ]; then
    say "Fetching $1 into $dir"
    rm -rf --one-file-system "$dir"
    mkdir -p "$cache"
    "${@:2}" "$dir" >&2 || die "could not fetch $1"
    touch "$dir.complete"
  fi
  echo "$dir"
}

# debian_root VARIANT PACKAGES DIRECTORY: unpacks packages without touching the host's apt sources.
debian_root() {
  if ! command -v mmdebstrap >/dev/null; then
    apt-get update -qq && apt-get install -y -qq --no-install-recommends mmdebstrap || return
  fi
  mmdebstrap --quiet --variant="$1" --include="$2" "$DEBIAN_RELEASE" "$3" || return
  # The "extract" variant runs no maintainer script, and those would have made these links.
  local name
  for name in bin sbin lib lib64; do
    [ -e "$3/$name" ] || ln -s "usr/$name" "$3/$name"
  done
  for name in ip{,6}tables{,-save,-restore}; do
    ln -sf xtables-nft-multi "$3/usr/sbin/$name"
  done
}

# conda_prefix PACKAGE... DIRECTORY
conda_prefix() {
  command -v micromamba >/dev/null || die "micromamba is needed to fetch Kubernetes from conda-forge"
  micromamba create --yes --quiet --channel conda-forge --prefix "${*: -1}" "${@:1:$#-1}"
}

engine_root() { cached engine debian_root extract docker.io,docker-cli,iptables; }

system_root() { cached system debian_root extract etcd-server,iptables,nftables,catatonit,dash,sed; }

node_root() {
  local tools=iptables,iproute2,conntrack,procps,mount,mawk,ca-certificates,curl,jq
  cached node debian_root essential systemd,systemd-sysv,dbus,containerd,runc,containernetworking-plugins,"$tools"
}

kubernetes_prefix() {
  cached kubernetes conda_prefix kubernetes-{server,node,client}="$KUBERNETES_VERSION" coredns="$COREDNS_VERSION"
}
