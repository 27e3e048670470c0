#!/bin/sh
# A convolutional network, from its ONNX file to decrypted scores. The client and the server share
# only a signature, and `cp` stands for the network between them. It needs Ringsmith's virtual
# environment on the PATH.
set -eu
code=$(cd "$(dirname "$0")/24_cnn" && pwd)
mkdir -p client server
python "$code/train.py"

cd server
ringsmith compile cnn.onnx --samples samples.npy -o cnn.rsk
ringsmith signature cnn.rsk -o client.json
cd ..

cp server/client.json client
(cd client && python "$code/request.py")

cp client/request client/evaluation.keys server
ringsmith run server/cnn.rsk server/request server/evaluation.keys -o server/answer
cp server/answer client

python "$code/read_answer.py"
