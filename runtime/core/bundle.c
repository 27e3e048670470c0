// Opens the container: header, checksum and sections. plan.c checks the records inside them.
#include "bundle.h"

#include "array.h"
#include "plan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are read in place");
_Static_assert(sizeof(size_t) == sizeof(uint64_t), "sizes and addresses are 64-bit words");

enum { SECTION_KINDS = RS_SECTION_CONSTANTS + 1 };

static const struct {
  const char *name;
  size_t record_bytes;
} section_kinds[SECTION_KINDS] = {
    [RS_SECTION_TARGET] = {"target", sizeof(struct rs_format_target)},
    [RS_SECTION_DESCRIPTION] = {"description", 1},
    [RS_SECTION_STRINGS] = {"strings", 1},
    [RS_SECTION_MODULI] = {"moduli", sizeof(uint64_t)},
    [RS_SECTION_OPERANDS] = {"operands", sizeof(struct rs_format_operand)},
    [RS_SECTION_KERNELS] = {"kernels", sizeof(struct rs_format_kernel)},
    [RS_SECTION_LAUNCHES] = {"launches", sizeof(struct rs_format_launch)},
    [RS_SECTION_ARGUMENTS] = {"arguments", sizeof(struct rs_format_argument)},
    [RS_SECTION_DEPENDENCIES] = {"dependencies", sizeof(uint32_t)},
    [RS_SECTION_CODE] = {"code", 1},
    [RS_SECTION_CUBIN] = {"cubin", 1},
    [RS_SECTION_CONSTANTS] = {"constants", 1},
};

struct section {
  const void *records;
  size_t count;
};

static uint32_t checksum(const char *bytes, size_t size) {
  const uint32_t polynomial = 0xedb88320; // of IEEE 802.3, lowest power first
  uint32_t table[256];
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (int bit = 0; bit < 8; ++bit)
      remainder = (remainder >> 1) ^ (remainder & 1 ? polynomial : 0);
    table[byte] = remainder;
  }
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < size; ++i)
    crc = (crc >> 8) ^ table[(uint8_t)crc ^ (uint8_t)bytes[i]];
  return ~crc;
}

// Reads no more than a header from `start`, so that a large file of another kind is refused unread.
static rs_status check_header(const void *start, size_t size) {
  struct rs_format_header header;
  if (size == 0)
    return RS_FAIL(RS_INVALID_BUNDLE, "not a bundle: it is empty");
  if (memcmp(start, RS_FORMAT_MAGIC, size < sizeof header.magic ? size : sizeof header.magic) != 0)
    return RS_FAIL(RS_INVALID_BUNDLE, "not a bundle: it lacks the signature of a .rsk file");
  if (size < sizeof header)
    return RS_FAIL(RS_INVALID_BUNDLE, "the bundle is cut short: its %zu bytes end in the header",
                   size);
  memcpy(&header, start, sizeof header);
  if (header.version > RS_FORMAT_VERSION)
    return RS_FAIL(RS_INVALID_BUNDLE,
                   "the bundle is of format version %u, later than this runtime's version %d",
                   header.version, RS_FORMAT_VERSION);
  if (header.version == 0)
    return RS_FAIL(RS_INVALID_BUNDLE, "the bundle is damaged: there is no format version 0");
  if (size < header.size)
    return RS_FAIL(RS_INVALID_BUNDLE, "the bundle is cut short: it has %zu of %" PRIu64 " bytes",
                   size, header.size);
  if (size > header.size)
    return RS_FAIL(RS_INVALID_BUNDLE,
                   "the bundle is damaged: it has %zu bytes, but its header says %" PRIu64, size,
                   header.size);
  return RS_OK;
}

static rs_status find_sections(const char *bytes, size_t size, struct section *out_sections) {
  const struct rs_format_header *header = (const void *)bytes;
  const struct rs_format_section *table = (const void *)(header + 1);
  if (header->section_count > (size - sizeof *header) / sizeof *table)
    return RS_FAIL_MALFORMED("its table of sections runs past its end");
  const size_t table_end = sizeof *header + header->section_count * sizeof *table;

  for (size_t i = 0; i < header->section_count; ++i) {
    const struct rs_format_section *entry = &table[i];
    if (entry->offset < table_end || entry->offset > size || entry->size > size - entry->offset)
      return RS_FAIL_MALFORMED("section %zu lies outside the file's body", i);
    if (entry->offset % 8 != 0)
      return RS_FAIL_MALFORMED("section %zu is not aligned to 8 bytes", i);
    if (entry->kind >= SECTION_KINDS || !section_kinds[entry->kind].name)
      continue;
    const char *name = section_kinds[entry->kind].name;
    const size_t record_bytes = section_kinds[entry->kind].record_bytes;
    if (out_sections[entry->kind].records)
      return RS_FAIL_MALFORMED("it has two %s sections", name);
    if (entry->size % record_bytes != 0)
      return RS_FAIL_MALFORMED("its %s section ends inside a record", name);
    out_sections[entry->kind] = (struct section){bytes + entry->offset, entry->size / record_bytes};
  }

  if (out_sections[RS_SECTION_TARGET].count != 1)
    return RS_FAIL_MALFORMED("it needs exactly one target");
  if (!out_sections[RS_SECTION_DESCRIPTION].records)
    return RS_FAIL_MALFORMED("it has no description section");
  if (!out_sections[RS_SECTION_CODE].records)
    return RS_FAIL_MALFORMED("it has no code section");
  return RS_OK;
}

static rs_status parse(rs_bundle *bundle, size_t size) {
  const struct rs_format_header *header = (const void *)bundle->bytes;
  const size_t summed = offsetof(struct rs_format_header, size);
  if (checksum(bundle->bytes + summed, size - summed) != header->checksum)
    return RS_FAIL(RS_INVALID_BUNDLE, "the bundle is damaged: its checksum does not match");

  struct section sections[SECTION_KINDS] = {0};
  RS_TRY(find_sections(bundle->bytes, size, sections));
  bundle->target = sections[RS_SECTION_TARGET].records;
  bundle->strings = sections[RS_SECTION_STRINGS].records;
  bundle->string_bytes = sections[RS_SECTION_STRINGS].count;
  bundle->moduli = sections[RS_SECTION_MODULI].records;
  bundle->modulus_count = sections[RS_SECTION_MODULI].count;
  bundle->operand_records = sections[RS_SECTION_OPERANDS].records;
  bundle->operand_count = sections[RS_SECTION_OPERANDS].count;
  bundle->kernels = sections[RS_SECTION_KERNELS].records;
  bundle->kernel_count = sections[RS_SECTION_KERNELS].count;
  bundle->launches = sections[RS_SECTION_LAUNCHES].records;
  bundle->launch_count = sections[RS_SECTION_LAUNCHES].count;
  bundle->arguments = sections[RS_SECTION_ARGUMENTS].records;
  bundle->argument_count = sections[RS_SECTION_ARGUMENTS].count;
  bundle->dependencies = sections[RS_SECTION_DEPENDENCIES].records;
  bundle->dependency_count = sections[RS_SECTION_DEPENDENCIES].count;
  bundle->code = sections[RS_SECTION_CODE].records;
  bundle->code_bytes = sections[RS_SECTION_CODE].count;
  bundle->cubin = sections[RS_SECTION_CUBIN].records;
  bundle->cubin_bytes = sections[RS_SECTION_CUBIN].count;
  bundle->constants = sections[RS_SECTION_CONSTANTS].records;
  bundle->constant_bytes = sections[RS_SECTION_CONSTANTS].count;

  const struct section *description = &sections[RS_SECTION_DESCRIPTION];
  bundle->description = strndup(description->records, description->count);
  bundle->operands = rs_new_array(bundle->operand_count, sizeof *bundle->operands);
  if (!bundle->description || !bundle->operands)
    return RS_FAIL_HOST_MEMORY();
  return rs_plan_read(bundle);
}

// Takes over `bytes`, whose header has been checked.
static rs_status adopt(char *bytes, size_t size, rs_bundle **out_bundle) {
  rs_bundle *bundle = calloc(1, sizeof *bundle);
  if (!bundle) {
    free(bytes);
    return RS_FAIL_HOST_MEMORY();
  }
  bundle->bytes = bytes;
  const rs_status status = parse(bundle, size);
  if (status == RS_OK)
    *out_bundle = bundle;
  else
    rs_bundle_destroy(bundle);
  return status;
}

static rs_status read_start(FILE *file, void *out_bytes, size_t size) {
  if (fseek(file, 0, SEEK_SET) == 0 && fread(out_bytes, 1, size, file) == size)
    return RS_OK;
  return RS_FAIL(RS_IO_ERROR, "%s", feof(file) ? "it shrank while it was read" : strerror(errno));
}

static rs_status read_bundle(FILE *file, rs_bundle **out_bundle) {
  struct stat facts;
  if (fstat(fileno(file), &facts) != 0)
    return RS_FAIL(RS_IO_ERROR, "%s", strerror(errno));
  if (!S_ISREG(facts.st_mode))
    return RS_FAIL(RS_IO_ERROR, "not a regular file");
  const size_t size = (size_t)facts.st_size;

  struct rs_format_header header;
  RS_TRY(read_start(file, &header, size < sizeof header ? size : sizeof header));
  RS_TRY(check_header(&header, size));
  char *bytes = malloc(size);
  if (!bytes)
    return RS_FAIL_HOST_MEMORY();
  const rs_status status = read_start(file, bytes, size);
  if (status == RS_OK)
    return adopt(bytes, size, out_bundle);
  free(bytes);
  return status;
}

rs_status rs_bundle_open_file(const char *path, rs_bundle **out_bundle) {
  RS_REQUIRE(out_bundle);
  *out_bundle = NULL;
  RS_REQUIRE(path);
  FILE *file = fopen(path, "rbe");
  if (!file)
    return RS_FAIL(RS_IO_ERROR, "%s: %s", path, strerror(errno));
  const rs_status status = read_bundle(file, out_bundle);
  fclose(file);
  return status == RS_OK ? RS_OK : RS_FAIL(status, "%s: %s", path, rs_error_message());
}

rs_status rs_bundle_open_memory(const void *data, size_t size, rs_bundle **out_bundle) {
  RS_REQUIRE(out_bundle);
  *out_bundle = NULL;
  if (size != 0)
    RS_REQUIRE(data);
  RS_TRY(check_header(data, size));
  char *bytes = malloc(size);
  if (!bytes)
    return RS_FAIL_HOST_MEMORY();
  memcpy(bytes, data, size);
  return adopt(bytes, size, out_bundle);
}

void rs_bundle_destroy(rs_bundle *bundle) {
  if (!bundle)
    return;
  free(bundle->operands);
  free(bundle->description);
  free(bundle->bytes);
  free(bundle);
}

const char *rs_bundle_description(const rs_bundle *bundle) { return bundle->description; }

size_t rs_bundle_input_count(const rs_bundle *bundle) { return bundle->input_count; }

size_t rs_bundle_output_count(const rs_bundle *bundle) {
  return bundle->operand_count - bundle->input_count;
}

const rs_operand *rs_bundle_operand(const rs_bundle *bundle, size_t index) {
  return index < bundle->operand_count ? &bundle->operands[index] : NULL;
}

size_t rs_bundle_workspace_bytes(const rs_bundle *bundle) {
  return bundle->target->workspace_bytes;
}

size_t rs_bundle_launch_count(const rs_bundle *bundle) {
  return bundle->launch_count - bundle->target->setup_count;
}
