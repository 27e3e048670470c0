"""The client's first step. It knows the network only by its signature."""

import numpy as np

import ringsmith as rs

signature = rs.Signature.load("client.json")
client = signature.context.client()
client.evaluation_keys(signature).save("evaluation.keys")
client.encrypt(np.load("images.npy"), signature.inputs[0]).save("request")
client.save("secret.key")
