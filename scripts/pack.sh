#!/usr/bin/env bash
# pack.sh PYTHON_VERSION packs a finished build for a GPU machine that has no network.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

python_version=${1:-}
[[ $python_version =~ ^3\.[0-9]+$ ]] || fail "GPU_PYTHON must be like 3.12, not '$python_version'"

name=ringsmith-gpu
archive=dist/$name.tar.xz
limit_bytes=40000000
sources=(pyproject.toml python/ringsmith templates bench examples test/conftest.py test/conformance)
# What those import beyond NumPy, SciPy and pytest. pyproject.toml has the versions.
packages=(gmpy2 jinja2 markupsafe python-flint seal-python)

mkdir -p dist
work=$(mktemp -d dist/pack.XXXXXX)
trap 'rm -rf "$work"' EXIT
stage=$work/$name
mkdir "$stage"

add_package() {
  local pin folder platforms minor
  pin=$(grep -o -m 1 "\"$1==[^\"]*" pyproject.toml) || fail "pyproject.toml does not pin $1"
  pin=${pin#\"}
  folder=dist/wheels/$python_version-$(uname -m)/${pin/==/-}
  if ! compgen -G "$folder/*.whl" >/dev/null; then
    say "Downloading $pin for Python $python_version"
    # pip takes these tags literally. They go up to the glibc of Debian 12, as the compiler does.
    platforms=("--platform=manylinux2014_$(uname -m)")
    for minor in {17..36}; do
      platforms+=("--platform=manylinux_2_${minor}_$(uname -m)")
    done
    .venv/bin/python -m pip download --quiet --disable-pip-version-check --no-deps \
      --only-binary=:all: --implementation=cp --python-version="$python_version" \
      "${platforms[@]}" --dest "$folder" "$pin"
  fi
  # Unpacked, a wheel compresses better and needs no pip at the other end.
  .venv/bin/python -m zipfile --extract "$folder"/*.whl "$stage/packages"
}

for package in "${packages[@]}"; do
  add_package "$package"
done
echo "$python_version" >"$stage/packages/python-version"

say "Packing $archive"
tar --create --exclude=__pycache__ --exclude="$native" "${sources[@]}" | tar --extract -C "$stage"
tar --create --exclude=__pycache__ -C scripts/gpu . | tar --extract -C "$stage"
mkdir "$stage/$native"
for file in "$build"/bin/ringsmith-{compile,check} "$build"/lib/libringsmith*.so; do
  "$llvm/bin/llvm-strip" --strip-all -o "$stage/$native/${file##*/}" "$file"
done
cp "$build/bin/ringsmith-capabilities.json" "$stage/$native"

tar --create --owner=0 --group=0 --sort=name -C "$work" "$name" |
  xz --x86 --lzma2=preset=2 --threads=0 >"$work/archive"
bytes=$(stat --format=%s "$work/archive")
size=$(numfmt --to=si --suffix=B "$bytes")
((bytes < limit_bytes)) ||
  fail "the archive would take $size; the limit is $(numfmt --to=si --suffix=B $limit_bytes)"
mv "$work/archive" "$archive"
say "$archive takes $size. On the GPU machine: tar -xf $name.tar.xz && $name/run-on-gpu"
