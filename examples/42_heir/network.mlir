// A network of two layers, as HEIR takes it. HEIR approximates its ReLU by a Chebyshev series.
func.func @net(%x: tensor<4xf32> {secret.secret}) -> tensor<2xf32> {
  %w1 = arith.constant dense<[[0.5, -0.2, 0.1, 0.3], [-0.4, 0.6, 0.2, -0.1],
                              [0.3, 0.1, -0.5, 0.2], [0.2, -0.3, 0.4, 0.6]]> : tensor<4x4xf32>
  %b1 = arith.constant dense<[0.1, -0.2, 0.3, 0.0]> : tensor<4xf32>
  %w2 = arith.constant dense<[[0.7, -0.5, 0.2, 0.4], [-0.3, 0.8, 0.6, -0.2]]> : tensor<2x4xf32>
  %b2 = arith.constant dense<[0.05, -0.05]> : tensor<2xf32>
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %h = linalg.matvec ins(%w1, %x : tensor<4x4xf32>, tensor<4xf32>)
                     outs(%b1 : tensor<4xf32>) -> tensor<4xf32>
  %a = arith.maximumf %h, %zero
      {degree = 3 : i32, domain_lower = -2.0 : f64, domain_upper = 2.0 : f64} : tensor<4xf32>
  %y = linalg.matvec ins(%w2, %a : tensor<2x4xf32>, tensor<4xf32>)
                     outs(%b2 : tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
