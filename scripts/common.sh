# shellcheck shell=bash disable=SC2034
# Sourced by the scripts beside it: moves to the project's root and says where things are.

cd -P "$(dirname "${BASH_SOURCE[0]}")/.." || exit
root=$PWD
build=$(realpath -m -- "${RINGSMITH_BUILD:-build}")
native=python/ringsmith/_native
conda_prefix=$root/.toolchain
PATH=$conda_prefix/bin:$PATH

if [[ -n ${RINGSMITH_LLVM:-} ]]; then
  llvm=$(realpath -m -- "$RINGSMITH_LLVM")
elif [[ -x $conda_prefix/bin/mlir-tblgen ]]; then
  llvm=$conda_prefix
else
  llvm=/usr/lib/llvm-22
fi

say() { printf '==> %s\n' "$*"; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# step TITLE COMMAND... lets later steps run after a failure, so that one run shows every fault.
failed_steps=()
step() {
  say "$1"
  "${@:2}" || failed_steps+=("$1")
}

finish_steps() {
  local list
  printf -v list '%s, ' "${failed_steps[@]}"
  ((${#failed_steps[@]} == 0)) || fail "these failed: ${list%, }"
}

# nproc would take OMP_NUM_THREADS for the answer.
cores() { env -u OMP_NUM_THREADS nproc; }

# One job for each core, as long as each has the 2 GiB that a file of MLIR code can take.
compile_jobs() {
  if [[ -n ${RINGSMITH_JOBS:-} ]]; then
    echo "$RINGSMITH_JOBS"
    return
  fi
  local bytes limit file count
  bytes=$(($(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo) * 1024))
  for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
    if [[ -r $file ]] && read -r limit <"$file" && [[ $limit != max ]] && ((limit < bytes)); then
      bytes=$limit
    fi
  done
  count=$(cores)
  ((count <= bytes >> 31)) || count=$((bytes >> 31))
  echo $((count > 0 ? count : 1))
}

# list_sources ARRAY PATTERN... fills the array with the matching files that git does not ignore.
list_sources() {
  local -n found=$1
  local file
  git rev-parse --git-dir >/dev/null || fail "the list of source files comes from a git checkout"
  found=()
  while IFS= read -r -d '' file; do
    [[ ! -f $file || $root/$file == "$build"/* ]] || found+=("$file")
  done < <(git ls-files -z --cached --others --exclude-standard -- "${@:2}")
}
