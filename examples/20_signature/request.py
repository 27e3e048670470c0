"""The client's first step. It knows the program only by its signature."""

import ringsmith as rs

signature = rs.Signature.load("client.json")
client = signature.context.client()
client.save("secret.key")
client.evaluation_keys(signature).save("evaluation.keys")
client.encrypt([1, 2, 3, 4], signature.inputs[0]).save("request")
