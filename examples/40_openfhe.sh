#!/bin/sh
# Serves an OpenFHE client. It writes into the current folder, and needs Ringsmith's virtual
# environment on the PATH. OPENFHE_PYTHON names a Python that has the package `openfhe`.
set -eu
code=$(dirname "$0")/40_openfhe

"${OPENFHE_PYTHON:-python}" "$code/client.py" ask

ringsmith compile "$code/model.py:score" -o score.rsk
ringsmith run score.rsk request.bin relin.bin rotations.bin -o answer.bin

"${OPENFHE_PYTHON:-python}" "$code/client.py" read
