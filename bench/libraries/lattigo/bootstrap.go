//go:build ignore

// Bootstraps with Lattigo's N16QP1767H32768H32, for ../bootstrap.py. It prints a line of JSON.
package main

import (
	"encoding/json"
	"math/cmplx"
	"os"
	"syscall"
	"time"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/bootstrapping"
	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"
	"github.com/tuneinsight/lattigo/v6/utils/sampling"
)

const calls = 3

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func processorSeconds() float64 {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

func main() {
	literal := bootstrapping.N16QP1767H32768H32
	literal.BootstrappingParams.LogP = literal.SchemeParams.LogP
	literal.BootstrappingParams.Xs = literal.SchemeParams.Xs
	residual := must(ckks.NewParametersFromLiteral(literal.SchemeParams))
	parameters := must(bootstrapping.NewParametersFromLiteral(residual, literal.BootstrappingParams))
	secret := rlwe.NewKeyGenerator(residual).GenSecretKeyNew()
	keys, _, err := parameters.GenEvaluationKeys(secret)
	evaluator := must(bootstrapping.NewEvaluator(parameters, must(keys, err)))

	values, encoder := make([]complex128, residual.MaxSlots()), ckks.NewEncoder(residual)
	for i := range values {
		values[i] = sampling.RandComplex128(-1, 1)
	}
	plain := ckks.NewPlaintext(residual, 0)
	must(0, encoder.Encode(values, plain))
	var seconds []float64
	found, largest := make([]complex128, len(values)), 0.0
	for range calls {
		x, before := must(rlwe.NewEncryptor(residual, secret).EncryptNew(plain)), processorSeconds()
		y := must(evaluator.Bootstrap(x))
		seconds = append(seconds, processorSeconds()-before)
		must(0, encoder.Decode(rlwe.NewDecryptor(residual, secret).DecryptNew(y), found))
		for i, value := range values {
			largest = max(largest, cmplx.Abs(found[i]-value))
		}
	}
	must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": seconds, "error": largest}))
}
