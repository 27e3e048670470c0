"""Keys, encoding, encryption and decryption, on the CPU."""
