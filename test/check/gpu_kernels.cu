// Kernels of the kind that the compiler makes, in Clang's CUDA dialect, with no CUDA headers.
using u32 = unsigned;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using u64x2 = u64 __attribute__((ext_vector_type(2)));
using u32x4 = u32 __attribute__((ext_vector_type(4)));

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE static inline __attribute__((device, always_inline))
#define GLOBAL __attribute__((address_space(1)))
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#define BLOCK __nvvm_read_ptx_sreg_ctaid_x()
#define LIMB __nvvm_read_ptx_sreg_ctaid_y()

struct Arguments {
  u64 word[40];
};
#define ARGUMENTS const __attribute__((grid_constant)) Arguments arguments

__attribute__((constant)) u64 moduli[64] = {97, 193, 257, 769};
extern __attribute__((shared, aligned(16))) u64 tile[];

template <class T>
DEVICE GLOBAL T *array(u64 address) {
  return (GLOBAL T *)address;
}

DEVICE u64 correct(u64 x, u64 q) { return x >= q ? x - q : x; }
DEVICE u32 correct(u32 x, u32 q) { return x - q < x ? x - q : x; }
DEVICE double correct(double x, double q) { return x < 0 ? x + q : x; }

DEVICE u64 multiply(u64 x, u64 w, u64 quotient, u64 q) {
  return x * w - u64(u128(x) * quotient >> 64) * q;
}
DEVICE u32 multiply(u32 x, u32 w, u32 quotient, u32 q) {
  return x * w - u32(u64(x) * quotient >> 32) * q;
}
DEVICE double multiply(double x, double w, double quotient, double q) {
  double high = x * w;
  return __builtin_fma(-__builtin_rint(x * quotient), q, high) + __builtin_fma(x, w, -high);
}

DEVICE void waitForInputs() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <class Word, int Size>
DEVICE void butterflies(Word *x, GLOBAL u64x2 *twiddles, Word q) {
#pragma unroll
  for (int half = Size / 2; half > 0; half /= 2)
#pragma unroll
    for (int i = 0; i < Size; ++i)
      if (!(i & half)) {
        u64x2 w = twiddles[(Size + i) / (2 * half)];
        Word product = multiply(x[i + half], Word(w.x), Word(w.y), q);
        Word kept = correct(x[i], Word(q + q));
        x[i] = kept + product;
        x[i + half] = kept - product + q + q;
      }
}

template <class Word, int Size>
DEVICE void transform(const Arguments &arguments) {
  if (BLOCK >= arguments.word[3])
    return;
  Word q = moduli[arguments.word[8 + LIMB] & 63];
  u64 start = (BLOCK + LIMB * arguments.word[4]) * 256 * Size;
  auto *twiddles = array<u64x2>(arguments.word[2]) + (u64(LIMB) << arguments.word[5]);
  waitForInputs();
  Word x[Size];
#pragma unroll
  for (int i = 0; i < Size; ++i)
    x[i] = array<u64>(arguments.word[0])[start + THREAD + 256 * i];
  butterflies<Word, Size>(x, twiddles, q);
#pragma unroll
  for (int i = 0; i < Size; ++i)
    ((Word *)tile)[(THREAD + 256 * i) ^ (THREAD >> 4)] = x[i];
  __nvvm_bar_sync(0);
#pragma unroll
  for (int i = 0; i < Size; ++i)
    x[i] = ((Word *)tile)[THREAD * Size + i];
  __nvvm_bar_warp_sync(~0u);
  butterflies<Word, Size>(x, twiddles + __builtin_bitreverse32(THREAD) % 255, q);
#pragma unroll
  for (int i = 0; i < Size; i += 2)
    array<u64x2>(arguments.word[1])[(start + THREAD * Size + i) / 2] = {u64(x[i]), u64(x[i + 1])};
}

KERNEL transform_u32(ARGUMENTS) { transform<u32, 8>(arguments); }
KERNEL transform_f64(ARGUMENTS) { transform<double, 8>(arguments); }
KERNEL transform_u64(ARGUMENTS) { transform<u64, 16>(arguments); }

KERNEL classes(ARGUMENTS) {
  switch (arguments.word[20 + LIMB]) {
  case 0:
    return transform<u32, 4>(arguments);
  case 1:
    return transform<double, 4>(arguments);
  case 2:
    return transform<u64, 4>(arguments);
  case 3:
    return transform<u64, 2>(arguments);
  case 4:
    return transform<u32, 2>(arguments);
  }
}

KERNEL mix(ARGUMENTS) {
  u64 index = (BLOCK * 256 + THREAD) % arguments.word[6] + BLOCK / u32(arguments.word[7]);
  for (u32 target = 0; target < u32(arguments.word[3]); ++target) {
    u128 sum = 0;
    for (u64 limb = 0; limb < arguments.word[4]; ++limb)
      sum += u128(array<u64>(arguments.word[0])[limb * arguments.word[5] + index]) *
             __nvvm_ldg_ull((u64 *)arguments.word[2] + target * 64 + limb);
    u64 folded = u64(sum >> (arguments.word[9] & 63)) - u64(sum) + (u64(sum) < moduli[target]);
    if (THREAD < 200)
      array<u64>(arguments.word[1])[target * arguments.word[5] + index] =
          correct(folded, moduli[target]);
  }
}

DEVICE u64 shuffle(u64 x, u32 lane, bool isButterfly) {
  auto half = [&](u32 word) -> u32 {
    return isButterfly ? __nvvm_shfl_sync_bfly_i32(~0u, word, lane, 31)
                       : __nvvm_shfl_sync_idx_i32(~0u, word, lane, 31);
  };
  return u64(half(x >> 32)) << 32 | half(x);
}

KERNEL staged(ARGUMENTS) {
  u64 q = moduli[LIMB], *twiddles = tile + 256;
  twiddles[THREAD] = array<u64>(arguments.word[2])[__builtin_bitreverse32(THREAD) >> 24];
  u32 rows = arguments.word[3];
  for (u32 row = BLOCK / rows; row < rows; ++row) {
    tile[THREAD] = array<u64>(arguments.word[0])[row * 256 + THREAD];
    __nvvm_bar_sync(0);
    u64 x = tile[THREAD ^ 32];
#pragma unroll
    for (u32 half = 16; half > 0; half /= 2) {
      u64 w = twiddles[THREAD / (2 * half)];
      u64 other = multiply(shuffle(x, half, true), w, shuffle(w, THREAD / half, false), q);
      x = correct(THREAD & half ? x + q - other : x + other, q);
    }
    array<u64>(arguments.word[1])[row * 256 + THREAD] = x;
    __nvvm_bar_sync(0);
  }
}

#if __CUDA_ARCH__ >= 900
KERNEL __attribute__((cluster_dims(8))) clustered(ARGUMENTS) {
  u32 rank = __nvvm_read_ptx_sreg_cluster_ctarank();
  u32 own = u64((__attribute__((address_space(3))) u64 *)tile) + 16 * (rank * 32 + THREAD % 32);
  for (u32 row = 0; row < u32(arguments.word[3]); ++row) {
    asm volatile("barrier.cluster.arrive.relaxed.aligned;");
    u64 x[8];
#pragma unroll
    for (int i = 0; i < 8; ++i)
      x[i] = array<u64>(arguments.word[0])[((row * 8 + i) * 8 + rank) * 256 + THREAD];
    butterflies<u64, 8>(x, array<u64x2>(arguments.word[2]), moduli[LIMB]);
    asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
    u32 remote[4];
#pragma unroll
    for (int i = 0; i < 4; ++i)
      asm("mapa.shared::cluster.u32 %0, %1, %2;"
          : "=r"(remote[i])
          : "r"(own), "r"(i < 2 ? i : THREAD / 32 ^ i));
    asm volatile("st.shared::cluster.u32 [%0], %1;" ::"r"(remote[0]), "r"(u32(x[0] ^ x[1])));
    asm volatile("st.shared::cluster.u64 [%0+8], %1;" ::"r"(remote[1]), "l"(x[2] ^ x[3]));
    asm volatile("st.shared::cluster.v2.u64 [%0], {%1, %2};" ::"r"(remote[2]), "l"(x[4]),
                 "l"(x[5] ^ x[6]));
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    asm volatile("ld.shared::cluster.u64 %0, [%1];" : "=l"(x[0]) : "r"(remote[3]));
    array<u64>(arguments.word[1])[(row * 8 + rank) * 256 + THREAD] = tile[THREAD] + x[0] + x[7];
    asm volatile("barrier.cluster.arrive.release.aligned; barrier.cluster.wait.acquire.aligned;" ::
                     : "memory");
  }
}
#endif

KERNEL lanes(ARGUMENTS) {
  u32x4 x = array<u32x4>(arguments.word[0])[THREAD];
  u32 shared = array<u32>(arguments.word[2])[BLOCK];
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(THREAD * 16),
               "l"(arguments.word[2] + THREAD * 16));
  asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
  __nvvm_bar_sync(0);
  u32 a, b, c, d;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "r"(THREAD * 16));
  asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
               "{%8,%9}, {%0,%1,%2,%3};"
               : "+r"(a), "+r"(b), "+r"(c), "+r"(d)
               : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(shared), "r"(x.x));
  x = {a, b, c, d};
#endif
#if __CUDA_ARCH__ >= 750
  u32 e = x.x, f = x.y;
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+r"(e), "+r"(f)
               : "r"(x.z), "r"(x.w));
  x.x = e, x.y = f;
#endif
  x.x += __nvvm_shfl_sync_bfly_i32(~0u, x.y, 4, 31) + shared;
  if (THREAD < arguments.word[4])
    x.y ^= __nvvm_shfl_sync_idx_i32(arguments.word[5], x.z, THREAD * 5, 31);
  x.z = __nvvm_prmt(x.z, x.w, 0x5140) + __nvvm_vote_ballot_sync(~0u, x.x > 7);
  u32 row = __nvvm_shfl_sync_idx_i32(~0u, THREAD / 32, 0, 31);
  array<u32x4>(arguments.word[1])[row * 32 + THREAD % 32] = x;
}
