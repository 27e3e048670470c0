# Counts the kernels' products by constants, and the corrections before their last sum.
/thread.kernel/ { kernel = !/@fill_twiddles/ }
kernel && /modarith.mul_constant/ { ++products }
kernel && /modarith.correct/ { ++corrections }
kernel && /modarith.add/ { early = corrections }
END { printf "%d products, %d corrections\n", products, early }
