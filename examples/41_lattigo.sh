#!/bin/sh
# Serves a Lattigo client. It writes into the current folder, and needs Go and Ringsmith's virtual
# environment on the PATH.
set -eu
code=$(dirname "$0")/41_lattigo

CGO_ENABLED=0 go build -C "$code" -buildvcs=false -o "$PWD/client"
./client ask

ringsmith compile "$code/model.py:score" -o score.rsk
ringsmith run score.rsk request.bin keys.bin -o answer.bin

./client read
