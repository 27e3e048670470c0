#!/bin/sh
# The server of 05_seal_server.py as a C program, built with CMake. It writes into the current
# folder, and needs Ringsmith's virtual environment on the PATH. Give sm_90 or the like for a GPU.
set -eu
examples=$(dirname "$0")
chip=${1:-$([ "$(uname -m)" = aarch64 ] && echo neon || echo avx2)}

# This leaves the client's files here, and the answer that it decrypted.
python "$examples/05_seal_server.py"

cmake -S "$examples/13_c_server" -B server -DRingsmith_DIR="$(ringsmith --cmake-dir)" \
  -DPARAMETERS="$PWD/parameters.seal" -DCHIP="$chip"
cmake --build server
server/server x.seal y.seal relin.seal galois.seal z.seal

cmp z.seal answer.seal
echo "The answer is correct"
