#!/usr/bin/env bash
# install.sh GROUP... installs what is missing for these of: build, test, lint, pack.
# Programs come from the system's packages, else from conda-forge; Python packages go into .venv.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

groups=" $* "
wanted() { [[ $groups == *" $1 "* ]]; }

# need DEBIAN_PACKAGE CONDA_PACKAGE TEST... notes both names if the test fails.
need() {
  if ! "${@:3}" &>/dev/null; then
    missing_debian+=("$1")
    missing_conda+=("$2")
  fi
}

# The same for the compiler and the libraries that it links, which must all come from one source.
need_llvm() {
  if ! "${@:3}" &>/dev/null; then
    llvm_complete=false
    need "$1" "$2" false
  fi
}

has_python() { python3 -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 10))'; }
has_cmake() { cmake --version | awk 'NR == 1 { split($3, v, "."); exit v[1] * 100 + v[2] < 320 }'; }
has_filecheck() { [[ -x $llvm/bin/FileCheck || -x $llvm/libexec/llvm/FileCheck ]]; }
has_libfuzzer() { [[ -n $(find -L "$llvm/lib/clang" -name 'libclang_rt.fuzzer*') ]]; }

has_header() {
  [[ -f $llvm/include/$1 ]] || [[ $llvm != "$conda_prefix" && -f /usr/include/$1 ]]
}

find_missing() {
  missing_debian=() missing_conda=() llvm_complete=true
  [[ -x .venv/bin/python ]] || need python3-venv python=3.12 has_python
  if wanted build; then
    need make make have make
    need cmake cmake has_cmake
    need ninja-build ninja have ninja
    need_llvm clang-22 clangxx=22 test -x "$llvm/bin/clang++"
    need_llvm lld-22 lld=22 test -x "$llvm/bin/ld.lld"
    need_llvm liblld-22-dev lld=22 test -f "$llvm/lib/liblldELF.a"
    need_llvm llvm-22-dev llvmdev=22 test -f "$llvm/lib/libLLVMCore.a"
    need_llvm libmlir-22-dev mlir=22 test -f "$llvm/lib/libMLIRIR.a"
    need_llvm mlir-22-tools mlir=22 test -x "$llvm/bin/mlir-tblgen"
    need_llvm zlib1g-dev zlib has_header zlib.h
    need_llvm libzstd-dev zstd has_header zstd.h
  fi
  if wanted test; then
    need_llvm llvm-22-tools llvmdev=22 has_filecheck
    need_llvm libclang-rt-22-dev compiler-rt=22 has_libfuzzer
    need gcc gcc have cc
    need g++ gxx have c++
    need binutils binutils have nm
    need valgrind valgrind have valgrind
    # The tests for Arm are skipped without these, which only Debian's packages give.
    if [[ $llvm == /usr/lib/llvm-22 && $(uname -m) == x86_64 && $EUID == 0 ]]; then
      need qemu-user "" have qemu-aarch64
      need libc6-dev-arm64-cross "" test -f /usr/aarch64-linux-gnu/include/stdio.h
      need libgcc-12-dev-arm64-cross "" test -d /usr/lib/gcc-cross/aarch64-linux-gnu
    fi
  fi
  if wanted lint; then
    need_llvm clang-format-22 clang-format=22 test -x "$llvm/bin/clang-format"
    need_llvm clang-tidy-22 clang-tools=22 test -x "$llvm/bin/clang-tidy"
    need git git have git
    need shellcheck shellcheck have shellcheck
  fi
  if wanted pack; then
    need xz-utils xz have xz
  fi
}

install_from_system() {
  have apt-get || return 1
  [[ $llvm_complete == true || $llvm != "$conda_prefix" ]] || return 1
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=120)
  if ((EUID != 0)); then
    have sudo || return 1
    if ! sudo -n true 2>/dev/null; then
      [[ -t 0 ]] || return 1
      say "Asking sudo for the right to install ${missing_debian[*]}"
      sudo -v || return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  say "Installing the system's packages ${missing_debian[*]}"
  "${apt[@]}" update || say "Going on with the package lists that could be read"
  "${apt[@]}" install --no-install-recommends "${missing_debian[@]}"
}

install_from_conda() {
  local client action=create packages
  client=$(type -P micromamba || type -P mamba || type -P conda) || return 1
  if [[ $llvm_complete == false ]]; then
    llvm=$conda_prefix
    find_missing
  fi
  [[ ! -d $conda_prefix/conda-meta ]] || action=install
  mapfile -t packages < <(printf '%s\n' "${missing_conda[@]}" | sort -u)
  say "Installing conda-forge's packages ${packages[*]} into .toolchain"
  "$client" "$action" --yes --prefix "$conda_prefix" --override-channels --channel conda-forge \
    "${packages[@]}"
}

install_programs() {
  find_missing
  ((${#missing_debian[@]} > 0)) || return 0
  local names=${missing_debian[*]} installer
  if [[ -n ${RINGSMITH_LLVM:-} && $llvm_complete == false ]]; then
    fail "LLVM=$RINGSMITH_LLVM is incomplete. Missing, by Debian's names: $names"
  fi
  for installer in install_from_system install_from_conda; do
    "$installer" || continue
    hash -r
    find_missing
    ((${#missing_debian[@]} > 0)) || return 0
  done
  fail "some tools are missing and could not be installed. On Debian 12, run as root:
  apt-get update && apt-get install $names
Elsewhere, or without root, put micromamba, mamba or conda on PATH and run make again,
or name your own LLVM 22 with MLIR, LLD and Clang: make LLVM=FOLDER"
}

install_python_packages() {
  local requirement=. stamps=(.venv/installed) state
  if wanted test || wanted lint; then
    requirement='.[dev]'
    stamps=(.venv/installed-dev .venv/installed)
  fi
  state="$root $(sha256sum <pyproject.toml)"
  if [[ -x .venv/bin/python && -x .venv/bin/ringsmith && -f ${stamps[0]} ]]; then
    [[ $(<"${stamps[0]}") != "$state" ]] || return 0
  fi
  # An environment stops working when it is moved or its interpreter is removed.
  if [[ $(.venv/bin/pip --version 2>/dev/null) != *"$root/.venv/"* ]]; then
    say "Creating .venv"
    python3 -m venv --clear .venv
  fi
  say "Installing the Python package into .venv (pip install --editable $requirement)"
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable "$requirement"
  # The backend adds an import hook, which would hide another checkout that PYTHONPATH names.
  find .venv/lib -name '_editable_*ringsmith.pth' -exec sed -i '/^import /d' {} +
  tee "${stamps[@]}" <<<"$state" >/dev/null
}

install_programs
install_python_packages
if wanted test; then
  scripts/peers.sh
fi
