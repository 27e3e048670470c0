// run_bundle BUNDLE THREADS < INPUTS > OUTPUTS
//
// Makes one call. The operands' bytes follow each other on the two streams.
#include <ringsmith.h>

#include <stdio.h>
#include <stdlib.h>

static void require(int condition, const char *message) {
  if (!condition) {
    fprintf(stderr, "error: %s\n", message);
    exit(1);
  }
}

static void require_ok(rs_status status) {
  if (status != RS_OK)
    require(0, rs_error_message());
}

int main(int argc, char **argv) {
  require(argc == 3, "usage: run_bundle BUNDLE THREADS");
  const rs_execution_options options = {.size = sizeof options,
                                        .threads = (int)strtol(argv[2], NULL, 10)};
  rs_bundle *bundle;
  rs_module *module;
  rs_execution *execution;
  require_ok(rs_bundle_open_file(argv[1], &bundle));
  require_ok(rs_module_create(bundle, NULL, &module));
  require_ok(rs_execution_create(module, &options, &execution));

  const size_t inputs = rs_bundle_input_count(bundle);
  const size_t count = inputs + rs_bundle_output_count(bundle);
  void **operands = (void **)calloc(count, sizeof *operands);
  require(operands != NULL, "out of memory");
  for (size_t i = 0; i < count; ++i) {
    const size_t bytes = rs_bundle_operand(bundle, i)->bytes;
    operands[i] = malloc(bytes);
    require(operands[i] && (i >= inputs || fread(operands[i], bytes, 1, stdin) == 1),
            "cannot read an input");
  }
  require_ok(rs_execution_run(execution, operands, count));
  for (size_t i = 0; i < count; ++i) {
    require(i < inputs || fwrite(operands[i], rs_bundle_operand(bundle, i)->bytes, 1, stdout) == 1,
            "cannot write an output");
    free(operands[i]);
  }
  free((void *)operands);
  rs_execution_destroy(execution);
  rs_module_destroy(module);
  rs_bundle_destroy(bundle);
  return 0;
}
