#!/bin/sh
# Serves the client that HEIR generates for a network. It writes into the current folder, and needs
# Go and Ringsmith's virtual environment, with the extra `heir`, on the PATH.
set -eu
code=$(dirname "$0")/42_heir

heir-opt "$code/network.mlir" -o net.mlir '--annotate-module=backend=lattigo scheme=ckks' \
  '--mlir-to-ckks=min-slot-count=16 enable-split-preprocessing=false'
ringsmith compile net.mlir -o net.rsk

heir-opt net.mlir --scheme-to-lattigo | heir-translate --emit-lattigo --package-name=main >net.go
cp "$code/main.go" "$code/../41_lattigo/go.mod" "$code/../41_lattigo/go.sum" .
CGO_ENABLED=0 go build -buildvcs=false -o client
./client
