#!/bin/sh
# A client and a server that share only a signature. Each has a folder in the current one, and `cp`
# stands for the network. It needs Ringsmith's virtual environment on the PATH.
set -eu
code=$(cd "$(dirname "$0")/20_signature" && pwd)
mkdir -p client server

ringsmith compile "$code/model.py:score" -o server/score.rsk
ringsmith signature server/score.rsk -o client/client.json

(cd client && python "$code/request.py")

cp client/request client/evaluation.keys server
ringsmith run server/score.rsk server/request server/evaluation.keys -o server/answer
cp server/answer client

(cd client && python "$code/read_answer.py")
