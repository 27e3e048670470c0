"""The passes from a recording to a graph of SEAL's operations. `pipeline` runs them in this order:

blocks            finds matrices that disagree on the block
composition       joins nested functions, so that one does not magnify the other's error
expansion         turns functions into sums and products, for which it asks `intervals`
folding           moves constants to where they cost no level, for which it asks `levels`
routing           makes each rotation from those that a client has keys for, if they are given
spare_levels      CKKS: drops the levels of a bootstrap's result that nothing uses
rescaling         CKKS: places levels and scales, towards the scales that `ladder` chooses
imaginary         the same, for a program that adds a product by i
mod_switching     BFV and BGV: places modulus switches, by the estimate of `noise`
expected_factors  the same, for a BGV client that expects a factor on each level
manual            stands for folding and the last four in manual mode, and decides nothing
relinearization   moves relinearizations to where the fewest are needed
precision         CKKS: finds results that may wrap or drown, for which it asks `errors`
accuracy          CKKS: finds results that magnify the errors of approximations
budget            BFV and BGV: finds results whose noise may not fit
lines             sums up each source line, for reports
"""
