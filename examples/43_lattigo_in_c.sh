#!/bin/sh
# The server of 41_lattigo.sh as a C program. It needs what that example needs, and CMake.
set -eu
examples=$(dirname "$0")

# This leaves the client's files here, with the bundle and the answer that the client decrypted.
sh "$examples/41_lattigo.sh"

ringsmith export score.rsk -o score
cmake -S "$examples/43_lattigo_in_c" -B server -DRingsmith_DIR="$(ringsmith --cmake-dir)" \
  -DEXPORTED="$PWD/score"
cmake --build server
server/server parameters.bin request.bin keys.bin c-answer.bin

cmp c-answer.bin answer.bin
echo "The answer is correct"
