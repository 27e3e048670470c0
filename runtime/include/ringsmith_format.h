// The bytes of a bundle, and the calling convention of the code inside it. The compiler writes
// both and the runtime reads them. Everything is little-endian and no record has padding. This
// header is not installed: users of the runtime need only ringsmith.h.
#ifndef RINGSMITH_FORMAT_H
#define RINGSMITH_FORMAT_H

#include <stdint.h>

#define RS_FORMAT_MAGIC "\x89RSK\r\n\x1a\n"

enum {
  RS_FORMAT_VERSION = 1,
  RS_FORMAT_MAX_RANK = 8,
  // Argument words of one launch: CUDA takes 4 KiB of parameters on every chip.
  RS_FORMAT_MAX_ARGUMENTS = 512,
};

// The start of the file. `section_count` section records follow it.
struct rs_format_header {
  char magic[8];
  uint32_t version;
  uint32_t checksum; // CRC-32, as in zlib, of every byte after this field
  uint64_t size;     // of the whole file
  uint64_t section_count;
};

enum {
  RS_SECTION_TARGET = 1,       // one rs_format_target
  RS_SECTION_DESCRIPTION = 2,  // a JSON object for people and tools; the runtime does not read it
  RS_SECTION_STRINGS = 3,      // NUL-terminated names, referred to by offset
  RS_SECTION_MODULI = 4,       // uint64_t[]
  RS_SECTION_OPERANDS = 5,     // rs_format_operand[], inputs before outputs
  RS_SECTION_KERNELS = 6,      // rs_format_kernel[]
  RS_SECTION_LAUNCHES = 7,     // rs_format_launch[], in an order in which they can run
  RS_SECTION_ARGUMENTS = 8,    // rs_format_argument[]
  RS_SECTION_DEPENDENCIES = 9, // uint32_t[], indices of earlier launches
  RS_SECTION_CODE = 10,        // NUL-terminated PTX, or an ELF shared object
  RS_SECTION_CUBIN = 11,       // optional: the PTX, assembled for the target's chip
  RS_SECTION_CONSTANTS = 12,   // optional: the start of the tables, copied before the set-up
};

// A reader skips kinds that it does not know.
struct rs_format_section {
  uint64_t kind;
  uint64_t offset; // from the start of the file, a multiple of 8
  uint64_t size;
};

enum { RS_BACKEND_CPU = 0, RS_BACKEND_EMULATOR = 1, RS_BACKEND_CUDA = 2 };

enum {
  RS_ISA_X86_64 = 0,
  RS_ISA_AVX2 = 1,       // x86-64-v3
  RS_ISA_AVX512 = 2,     // x86-64-v4
  RS_ISA_AVX512IFMA = 3, // x86-64-v4 with IFMA
  RS_ISA_NEON = 4,       // AArch64
};

struct rs_format_target {
  uint32_t backend;
  uint32_t architecture; // CUDA: the compute capability, 90 for sm_90. Otherwise an RS_ISA_ value.
  uint32_t ptx_version;  // CUDA: 78 for PTX ISA 7.8
  uint32_t setup_count;  // this many first launches fill the tables, once, when the bundle loads
  uint64_t table_bytes;
  uint64_t workspace_bytes;
};

// With this bit in `first_modulus`, an operand's last axis is the words of an integer, and the
// other bits point to its range among the moduli: the bits of an integer, an RS_RANGE_ value, and,
// if that is RS_RANGE_LIMITED, the words of the largest.
enum { RS_OPERAND_INTEGERS = 1 << 30 };
enum { RS_RANGE_UNSIGNED = 0, RS_RANGE_SIGNED = 1, RS_RANGE_LIMITED = 2 };

// A dense row-major array of residues whose last two axes are the limb and the coefficient.
struct rs_format_operand {
  uint32_t is_output;
  uint32_t word_bytes;    // 4 or 8
  uint32_t rank;          // at least 2, or 1 for integers
  uint32_t first_modulus; // limb i is modulo entry first_modulus + i of the moduli
  uint64_t shape[RS_FORMAT_MAX_RANK];
};

enum {
  // The kernel executes griddepcontrol.wait before it writes global memory, or reads what the
  // kernel before it writes. So it may be launched while that one still runs.
  RS_KERNEL_WAITS = 1,
  // The kernel asserts the bounds of its values, so it branches on operand data.
  RS_KERNEL_CHECKED = 2,
};

struct rs_format_kernel {
  uint32_t name;
  uint32_t flags;
  uint32_t threads;       // in a block, along x
  uint32_t shared_bytes;  // of a block. CUDA: dynamic. Host: at the start of the scratch memory.
  uint64_t scratch_bytes; // host only; includes the shared memory of every block of a cluster
  uint32_t cluster;       // blocks in a cluster, along x: 1, 2, 4 or 8, dividing grid[0]. 0 is 1.
  uint32_t reserved;
};

struct rs_format_launch {
  uint32_t kernel;
  uint32_t device; // 0 in a plan for one device
  uint32_t grid[3];
  uint32_t first_argument;
  uint32_t argument_count;
  uint32_t first_dependency;
  uint32_t dependency_count; // set-up launches have none, and none depends on them
  uint32_t reserved;
};

enum {
  RS_ARGUMENT_NUMBER = 0,    // value
  RS_ARGUMENT_OPERAND = 1,   // the address of operand `index`, plus value
  RS_ARGUMENT_WORKSPACE = 2, // the address of the workspace, plus value
  RS_ARGUMENT_TABLES = 3,    // the address of the tables, plus value
};

// A launch's arguments become one array of 64-bit words. A CUDA kernel takes that array by value,
// as its only parameter.
struct rs_format_argument {
  uint32_t kind;
  uint32_t index;
  uint64_t value;
};

// Bits of an access's kind. A read of global memory has none. RS_ACCESS_WAIT stands alone, with no
// address, where a thread of a kernel with RS_KERNEL_WAITS waits.
enum { RS_ACCESS_WRITE = 1, RS_ACCESS_SHARED = 2, RS_ACCESS_WAIT = 4 };

enum { RS_BARRIER_WARP = 0, RS_BARRIER_BLOCK = 1, RS_BARRIER_CLUSTER = 2 };

// What host code calls back. An emulated cluster runs each of its threads in turn up to the next
// barrier, then calls `barrier` once. Its threads are numbered through: thread t of block r is
// r * threads + t. Code for the CPU calls only `fail`, and only when checked.
struct rs_kernel_hooks {
  // Announces an access of 4, 8 or 16 bytes, which must be aligned to its size. Returns the address
  // to use: `address`, or harmless memory if that is out of range.
  void *(*access)(struct rs_kernel_hooks *hooks, void *address, uint32_t bytes, uint32_t kind,
                  uint32_t thread);
  void (*barrier)(struct rs_kernel_hooks *hooks, uint32_t scope);
  // Reports a value beyond its bound. The kernel goes on afterwards.
  void (*fail)(struct rs_kernel_hooks *hooks);
};

// Runs block (x, y, z) on the host. `scratch` is aligned to 64 bytes and is the call's own. On
// the emulator one call runs the whole cluster that begins at x, and the shared memory of its block
// r is at scratch + r * shared_bytes.
// NOLINTNEXTLINE(modernize-use-using): this header is C.
typedef void (*rs_host_kernel)(const uint64_t *arguments, uint32_t x, uint32_t y, uint32_t z,
                               void *scratch, struct rs_kernel_hooks *hooks);

#endif
