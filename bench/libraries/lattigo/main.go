// Lattigo's side of Peer, in ../__init__.py.
package main

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/bits"
	"os"
	"syscall"
	"time"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func parse[T any](text json.RawMessage) (value T) {
	check(json.Unmarshal(text, &value))
	return
}

func save(path string, object encoding.BinaryMarshaler) {
	check(os.WriteFile(path, must(object.MarshalBinary()), 0o600))
}

// The CPU time of this process.
func clock() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

type client struct {
	parameters ckks.Parameters
	generator  *rlwe.KeyGenerator
	secret     *rlwe.SecretKey
	encoder    *ckks.Encoder
	encryptor  *rlwe.Encryptor
	evaluator  *ckks.Evaluator
	values     []any // ciphertexts and plaintexts
	spent      time.Duration
}

// The settings are a ParametersLiteral, and the steps of the rotations.
func start(settings json.RawMessage) *client {
	parameters := must(ckks.NewParametersFromLiteral(parse[ckks.ParametersLiteral](settings)))
	save("parameters.bin", parameters)
	generator := rlwe.NewKeyGenerator(parameters)
	secret, public := generator.GenKeyPairNew()
	elements := parameters.GaloisElements(parse[struct{ Steps []int }](settings).Steps)
	elements = append(elements, parameters.GaloisElementForComplexConjugation())
	relin, galois := generator.GenRelinearizationKeyNew(secret), generator.GenGaloisKeysNew(elements, secret)
	keys := rlwe.NewMemEvaluationKeySet(relin, galois...)
	save("keys.bin", keys)
	save("relin.bin", relin)
	save("rotations.bin", rlwe.NewMemEvaluationKeySet(nil, galois...))
	save("first-rotation.bin", galois[0])
	return &client{parameters: parameters, generator: generator, secret: secret,
		encoder: ckks.NewEncoder(parameters), encryptor: rlwe.NewEncryptor(parameters, public),
		evaluator: ckks.NewEvaluator(parameters, keys)}
}

func (c *client) ciphertext(number json.RawMessage) *rlwe.Ciphertext {
	return c.values[parse[int](number)].(*rlwe.Ciphertext)
}

func (c *client) encoded(numbers json.RawMessage, level int) *rlwe.Plaintext {
	values, plain := parse[[]float64](numbers), ckks.NewPlaintext(c.parameters, level)
	plain.LogDimensions.Cols = bits.Len(uint(len(values))) - 1
	check(c.encoder.Encode(values, plain))
	return plain
}

func (c *client) computed(name string, x *rlwe.Ciphertext, other int) *rlwe.Ciphertext {
	switch name {
	case "add":
		return must(c.evaluator.AddNew(x, c.values[other]))
	case "subtract":
		return must(c.evaluator.SubNew(x, c.values[other]))
	case "multiply":
		return must(c.evaluator.MulNew(x, c.values[other]))
	case "relinearize":
		return must(c.evaluator.RelinearizeNew(x))
	case "rotate":
		return must(c.evaluator.RotateNew(x, other))
	case "conjugate":
		return must(c.evaluator.ConjugateNew(x))
	case "mod_switch":
		return c.evaluator.DropLevelNew(x, 1)
	case "rescale":
		result := ckks.NewCiphertext(c.parameters, x.Degree(), x.Level()-1)
		check(c.evaluator.Rescale(x, result))
		return result
	}
	panic(name)
}

func (c *client) obey(name string, arguments []json.RawMessage) any {
	var value any
	switch name {
	case "seconds":
		return c.spent.Seconds()
	case "keep":
		count := parse[int](arguments[0])
		clear(c.values[count:])
		c.values = c.values[:count]
		return nil
	case "decrypt":
		plain := rlwe.NewDecryptor(c.parameters, c.secret).DecryptNew(c.ciphertext(arguments[0]))
		values := make([]float64, plain.Slots())
		check(c.encoder.Decode(plain, values))
		return values
	case "save":
		save(parse[string](arguments[1]), c.values[parse[int](arguments[0])].(encoding.BinaryMarshaler))
		return nil
	case "save_relin": // with these EvaluationKeyParameters
		options := parse[rlwe.EvaluationKeyParameters](arguments[0])
		save(parse[string](arguments[1]), c.generator.GenRelinearizationKeyNew(c.secret, options))
		return nil
	case "load":
		loaded := new(rlwe.Ciphertext)
		check(loaded.UnmarshalBinary(must(os.ReadFile(parse[string](arguments[0])))))
		value = loaded
	case "encrypt":
		value = must(c.encryptor.EncryptNew(c.encoded(arguments[0], c.parameters.MaxLevel())))
	case "encode":
		value = c.encoded(arguments[0], c.ciphertext(arguments[1]).Level())
	default:
		x, other, began := c.ciphertext(arguments[0]), parse[int](arguments[len(arguments)-1]), clock()
		value = c.computed(name, x, other)
		c.spent += clock() - began
	}
	c.values = append(c.values, value)
	return len(c.values) - 1
}

func main() {
	var c *client
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var call []json.RawMessage
		check(input.Decode(&call))
		var reply any
		if c == nil {
			c = start(call[1])
		} else {
			reply = c.obey(parse[string](call[0]), call[1:])
		}
		fmt.Println(string(must(json.Marshal(reply))))
	}
}
