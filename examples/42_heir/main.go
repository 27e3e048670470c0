// Calls the client that HEIR generates, and has Ringsmith answer its request.
package main

import (
	"encoding"
	"fmt"
	"math"
	"os"
	"os/exec"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func save(path string, object encoding.BinaryMarshaler) {
	data, err := object.MarshalBinary()
	check(err)
	check(os.WriteFile(path, data, 0o644))
}

func main() {
	evaluator, parameters, encoder, encryptor, decryptor := Net__configure()
	x := Net__encrypt__arg0(evaluator, parameters, encoder, encryptor, []float32{1, -0.5, 0.25, 0.75})
	save("keys.bin", evaluator.EvaluationKeySet.(*rlwe.MemEvaluationKeySet))
	save("request.bin", x[0])

	server := exec.Command("ringsmith", "run", "net.rsk", "request.bin", "keys.bin", "-o", "answer.bin")
	server.Stderr = os.Stderr
	check(server.Run())

	data, err := os.ReadFile("answer.bin")
	check(err)
	answer := new(rlwe.Ciphertext)
	check(answer.UnmarshalBinary(data))
	ours := Net__decrypt__result0(evaluator, parameters, encoder, decryptor, []*rlwe.Ciphertext{answer})

	// HEIR's own server, on Lattigo
	y := Net(evaluator, parameters, encoder, x)
	for i, theirs := range Net__decrypt__result0(evaluator, parameters, encoder, decryptor, y) {
		if !(math.Abs(float64(ours[i]-theirs)) < 1e-5) {
			panic(fmt.Sprint(ours[i], " is not ", theirs))
		}
	}
	fmt.Println("The scores", ours, "are correct")
}
