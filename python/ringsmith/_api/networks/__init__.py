"""Compiles a trained network from its ONNX file.

model      reads the file, and runs its graph on NumPy's arrays or on tensors
operators  what each operator computes, for either kind of operand
windows    the matrices and the elements of convolutions and pooling
importing  takes intervals from samples, and proposes the context
"""
