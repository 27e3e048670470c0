// valgrind_harness BUNDLE
//
// Launches a bundle for the CPU on inputs that Memcheck takes to be undefined. Memcheck reports
// every branch and address that depends on undefined bits, and so every one that depends on them.
#include <ringsmith.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/memcheck.h>

enum { MAX_OPERANDS = 16 };

static void require(int condition, const char *message) {
  if (!condition) {
    fprintf(stderr, "error: %s\n", message);
    exit(2);
  }
}

static void require_ok(rs_status status) {
  if (status != RS_OK)
    require(0, rs_error_message());
}

// Any reduced residues would do: Memcheck follows where bits go, whatever they are.
static void fill(void *memory, const rs_operand *operand) {
  if (!operand->moduli) {
    memset(memory, 0, operand->bytes);
    return;
  }
  const size_t coefficients = operand->shape[operand->rank - 1];
  const size_t limbs = operand->shape[operand->rank - 2];
  for (size_t i = 0; i < operand->bytes / operand->word_bytes; ++i) {
    const uint64_t residue = i * i % operand->moduli[i / coefficients % limbs];
    if (operand->word_bytes == sizeof(uint32_t))
      ((uint32_t *)memory)[i] = (uint32_t)residue;
    else
      ((uint64_t *)memory)[i] = residue;
  }
}

// An output that is all defined never saw the inputs, and then silence would prove nothing.
static int has_undefined_bits(const void *memory, size_t bytes) {
  unsigned char *undefined = calloc(bytes, 1);
  require(undefined && VALGRIND_GET_VBITS(memory, undefined, bytes) == 1,
          "Memcheck is not running");
  int found = 0;
  for (size_t i = 0; i < bytes; ++i)
    found |= undefined[i];
  free(undefined);
  return found;
}

int main(int argc, char **argv) {
  require(argc == 2, "usage: valgrind_harness BUNDLE");
  rs_bundle *bundle;
  rs_module *module;
  rs_execution *execution;
  require_ok(rs_bundle_open_file(argv[1], &bundle));
  require_ok(rs_module_create(bundle, NULL, &module));
  require_ok(rs_execution_create(module, NULL, &execution));

  const size_t inputs = rs_bundle_input_count(bundle);
  const size_t count = inputs + rs_bundle_output_count(bundle);
  require(count <= MAX_OPERANDS, "too many operands");
  void *operands[MAX_OPERANDS];
  for (size_t i = 0; i < count; ++i) {
    const rs_operand *operand = rs_bundle_operand(bundle, i);
    require_ok(rs_module_allocate(module, operand->bytes, &operands[i]));
    fill(operands[i], operand);
    if (i < inputs)
      VALGRIND_MAKE_MEM_UNDEFINED(operands[i], operand->bytes);
  }

  require_ok(rs_execution_launch(execution, operands, count));
  require_ok(rs_execution_wait(execution));

  for (size_t i = 0; i < count; ++i) {
    require(has_undefined_bits(operands[i], rs_bundle_operand(bundle, i)->bytes),
            "an output does not depend on the inputs");
    rs_module_free(module, operands[i]);
  }
  rs_execution_destroy(execution);
  rs_module_destroy(module);
  rs_bundle_destroy(bundle);
  return 0;
}
