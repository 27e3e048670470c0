"""The client's second step."""

import ringsmith as rs

score = rs.Client.load("secret.key").decrypt(rs.Ciphertext.load("answer"))[0]
assert abs(score - 49) < 1e-3
print(f"The score {score:.3f} is correct")
