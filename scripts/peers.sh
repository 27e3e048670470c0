#!/usr/bin/env bash
# Installs OpenFHE and Lattigo into .peers, for the tests, examples and benchmarks that run them.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

peers=$root/.peers
state="$root $(cat scripts/peers.sh bench/libraries/lattigo/* | sha256sum)"
[[ ! -f $peers/installed || $(<"$peers/installed") != "$state" ]] || exit 0

client=$(type -P micromamba || type -P mamba || type -P conda) || client=
if [[ -z $client || $(uname -m) != x86_64 ]]; then
  lack="OpenFHE and Lattigo need x86-64, and micromamba, mamba or conda"
  [[ -z ${CI:-} ]] || fail "$lack"
  say "$lack; their tests will be skipped"
  exit 0
fi

say "Installing OpenFHE and Lattigo into .peers"
rm -rf "$peers"
# This build of OpenFHE's wheel imports under Python 3.10 alone, and suits Debian 12's libstdc++.
"$client" create --yes --quiet --prefix "$peers" --override-channels --channel conda-forge \
  python=3.10.22 pip go-nocgo=1.26.3
"$peers/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary=:all: \
  openfhe==1.6.1.0.22.4 numpy==2.2.6
"$peers/bin/python" -c 'import openfhe' # The wheel also installs where it cannot be loaded.
# The examples' tests use this cache too, and so need not compile Lattigo again.
GOCACHE=$peers/go-cache CGO_ENABLED=0 "$peers/bin/go" build -C bench/libraries/lattigo \
  -buildvcs=false -o "$peers/bin/lattigo-peer"
echo "$state" >"$peers/installed"
