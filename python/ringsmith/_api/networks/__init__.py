"""Compiles a trained network from its ONNX file.

windows        the matrices and the elements of convolutions and pooling
operators      what each operator computes, on NumPy's arrays or on tensors
model          reads the file, and runs its graph on either kind of operand
samples        the intervals of the model's values
activations    the polynomials that stand for an activation on its interval
approximating  chooses among those for a whole model
importing      records the model, and proposes the context
"""
