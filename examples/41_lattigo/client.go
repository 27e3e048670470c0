// An ordinary Lattigo client. `client ask` writes a request, and `client read` reads an answer.
package main

import (
	"encoding"
	"fmt"
	"log"
	"math"
	"os"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func save(path string, object encoding.BinaryMarshaler) {
	data, err := object.MarshalBinary()
	check(err)
	check(os.WriteFile(path, data, 0o600))
}

func load(path string, object encoding.BinaryUnmarshaler) {
	data, err := os.ReadFile(path)
	check(err)
	check(object.UnmarshalBinary(data))
}

func ask(parameters ckks.Parameters) {
	generator := rlwe.NewKeyGenerator(parameters)
	secret := generator.GenSecretKeyNew()
	relin := generator.GenRelinearizationKeyNew(secret)
	galois := generator.GenGaloisKeysNew(parameters.GaloisElements([]int{1, 2}), secret)
	plain := ckks.NewPlaintext(parameters, parameters.MaxLevel())
	check(ckks.NewEncoder(parameters).Encode([]float64{0.5, 0.25, -1, 2}, plain))
	request, err := rlwe.NewEncryptor(parameters, secret).EncryptNew(plain)
	check(err)

	save("parameters.bin", parameters)
	save("keys.bin", rlwe.NewMemEvaluationKeySet(relin, galois...))
	save("request.bin", request)

	save("secret.bin", secret)
}

func read(parameters ckks.Parameters) {
	secret, answer := new(rlwe.SecretKey), new(rlwe.Ciphertext)
	load("secret.bin", secret)
	load("answer.bin", answer)
	found := make([]float64, parameters.MaxSlots())
	plain := rlwe.NewDecryptor(parameters, secret).DecryptNew(answer)
	check(ckks.NewEncoder(parameters).Decode(plain, found))
	if math.Abs(found[0]-math.Pow(0.5*0.5-1.25*0.25-2+0.75*2, 2)) > 1e-6 {
		log.Fatal("the answer is ", found[0])
	}
	fmt.Println("The answer is correct")
}

func main() {
	parameters, err := ckks.NewParametersFromLiteral(ckks.ParametersLiteral{
		LogN: 13, LogQ: []int{55, 40, 40}, LogP: []int{60}, LogDefaultScale: 40})
	check(err)
	map[string]func(ckks.Parameters){"ask": ask, "read": read}[os.Args[1]](parameters)
}
