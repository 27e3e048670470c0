#!/bin/sh
# The server of 05_seal_server.py, on the command line. It writes into the current folder, and needs
# Ringsmith's virtual environment on the PATH.
set -eu

# This leaves the client's files here, and the answer that it decrypted.
python "$(dirname "$0")/05_seal_server.py"

ringsmith compile bfv.multiply_relinearize --seal-parameters parameters.seal -o multiply.rsk
ringsmith compile bfv.rotate --steps 1 --seal-parameters parameters.seal -o rotate.rsk
ringsmith compile bfv.mod_switch --seal-parameters parameters.seal -o shrink.rsk

ringsmith run multiply.rsk x.seal y.seal relin.seal -o z.seal
ringsmith run rotate.rsk z.seal galois.seal -o z.seal
ringsmith run shrink.rsk z.seal -o z.seal

cmp z.seal answer.seal
echo "The answer is correct"
