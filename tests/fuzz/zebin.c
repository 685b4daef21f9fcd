/* Decodes and links a zebin, then plans a launch of each kernel and writes its payloads.
 *
 * Editing text inside an ELF file mostly breaks the file, so an input that starts with "#" is taken
 * as .ze_info alone, and gets a zebin built around it. Its next byte picks the product. */
#include "base/alloc.h"
#include "hw/layout.h"
#include "launch/launch.h"
#include "tests/fuzz/target.h"
#include "zebin/forge.h"

#define LARGEST_SEGMENT (16 * MIB)
#define SKIP_SYMBOL "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0"

#define CHECK(condition) ((condition) ? (void)0 : abort())

static const struct launch_request ranges[] = {
    {.dimensions = 1, .global = {1000}},
    {.dimensions = 2, .global = {64, 6}, .local = {8, 2}, .offset = {1, 2}},
    {.dimensions = 3, .global = {7, 5, 3}, .local = {3, 2, 2}},
};

static struct launch_argument make_argument(const struct program_parameter *parameter,
                                            const struct hw_gpu *gpu, struct arena *arena)
{
    struct launch_buffer *buffer = ARENA_NEW(arena, struct launch_buffer, 1);
    struct hw_image *image = ARENA_NEW(arena, struct hw_image, 1);
    size_t size = MIN(parameter->size, KIB);

    *buffer = (struct launch_buffer){gpu->max_buffer_bytes, KIB, NULL};
    switch (parameter->kind) {
    case PARAMETER_VALUE:
        if (size == sizeof(uint32_t) && parameter->value_class != VALUE_REAL)
            return (struct launch_argument){LAUNCH_ARGUMENT_INTEGER, .integer = -1};
        if (parameter->value_class == VALUE_REAL && parameter->element_count == 1)
            return (struct launch_argument){LAUNCH_ARGUMENT_REAL, .real = 1.5};
        return (struct launch_argument){LAUNCH_ARGUMENT_BYTES, .bytes = arena_alloc(arena, size, 1),
                                        .size = size};
    case PARAMETER_LOCAL:
        return (struct launch_argument){LAUNCH_ARGUMENT_LOCAL, .local_bytes = 100};
    case PARAMETER_SAMPLER:
        return (struct launch_argument){.kind = LAUNCH_ARGUMENT_SAMPLER};
    case PARAMETER_IMAGE:
        *image = (struct hw_image){__builtin_ctz(parameter->image_kinds), hw_formats, .width = 1};
        buffer->image = image;
        return (struct launch_argument){LAUNCH_ARGUMENT_BUFFER, .buffer = buffer};
    default:
        return (struct launch_argument){LAUNCH_ARGUMENT_BUFFER, .buffer = buffer, .offset = 8};
    }
}

/* What batch/ takes on trust. */
static void write_region(const struct launch *launch, const struct launch_region *region)
{
    CLEANUP(free) uint8_t *payload = xcalloc(MAX(region->payload_bytes, 1), 1);
    uint8_t inline_data[HW_MAX_INLINE_BYTES];
    struct launch_placement placement = {.payload = {0, region->payload_bytes, payload},
                                         .inline_data = inline_data};

    CHECK(region->threads_per_group >= 1 && region->threads_per_group <= 128);
    CHECK(region->indirect_offset + region->indirect_bytes == region->payload_bytes);
    CHECK(region->indirect_bytes < 128 * KIB);
    launch_write_payload(launch, region, &placement);
}

static void try_kernel(const struct hw_gpu *gpu, const struct program *program,
                       const struct program_kernel *kernel, struct arena *arena)
{
    struct launch_argument *arguments =
        ARENA_NEW(arena, struct launch_argument, kernel->parameter_count);

    for (size_t i = 0; i < kernel->parameter_count; i++)
        arguments[i] = make_argument(&kernel->parameters[i], gpu, arena);

    for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
        struct launch_request request = ranges[i];
        struct hint hints[LAUNCH_MAX_HINTS];
        struct launch launch;
        struct error error;

        request.gpu = gpu;
        request.program = program;
        request.kernel = kernel;
        request.arguments = arguments;
        request.argument_count = kernel->parameter_count;
        if (!launch_plan(&launch, &request, arena, &error))
            continue;
        CHECK(launch.slm_bytes <= gpu->product->generation->max_slm_bytes);
        launch_hints(&launch, arena, hints);
        for (size_t j = 0; j < launch.region_count; j++)
            write_region(&launch, &launch.regions[j]);
    }
}

static void try_program(struct program *program, const struct hw_product *product)
{
    const struct hw_gpu gpu = {product, product->topology, .max_buffer_bytes = 4 * GIB};
    struct gpu_span segments[PROGRAM_SEGMENT_COUNT];
    struct arena arena = {0};
    struct error error;
    uint32_t offset;

    for (size_t i = 0; i < PROGRAM_SEGMENT_COUNT; i++)
        if (program->segment_bytes[i] > LARGEST_SEGMENT)
            return;
    for (size_t i = 0; i < PROGRAM_SEGMENT_COUNT; i++)
        segments[i] = (struct gpu_span){(i + 1) * GIB, program->segment_bytes[i],
                                        xcalloc(MAX(program->segment_bytes[i], 1), 1)};
    program_link(program, segments);
    program_locate(program, GIB + KIB, &offset);
    program_find_kernel(program, "absent", &error);

    for (size_t i = 0; i < program->kernel_count; i++) {
        CHECK(program_lookup_kernel(program, program->kernels[i].name) == &program->kernels[i]);
        try_kernel(&gpu, program, &program->kernels[i], &arena);
        arena_reset(&arena);
    }
    arena_finish(&arena);
    for (size_t i = 0; i < PROGRAM_SEGMENT_COUNT; i++)
        free(segments[i].map);
}

static void try_bytes(const uint8_t *bytes, size_t size)
{
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};
    struct error error = {0};

    if (!zebin_archive_open(&archive, bytes, size, &error)) {
        CHECK(error.kind != ERROR_NONE);
        return;
    }

    const struct hw_product *product = zebin_target_product(&archive.members[0].target);
    if (!product) {
        zebin_archive_refuse(&archive, hw_products, &error);
        return;
    }

    CLEANUP(program_free)
    struct program *program = program_decode(zebin_archive_pick(&archive, product), &error);
    if (program)
        try_program(program, product);
    else
        CHECK(error.kind != ERROR_NONE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || data[0] != '#') {
        try_bytes(data, size);
        return 0;
    }

    CLEANUP(free) char *metadata = strndup((const char *)data + 2, size - 2);
    struct forged zebin = forge(&(struct blueprint){
        .metadata = metadata,
        .target = hw_products[data[1] % hw_product_count].target,
        .options = "-cl-std=CL3.0",
        .implicit_arguments_version = size % 3,
        .sections = {{".data.const", "constants", .size = sizeof "constants"}},
        .symbols = {{.name = SKIP_SYMBOL}},
        .relocations = {{".text.k", .type = 2, .symbol = SKIP_SYMBOL}},
    });
    try_bytes(zebin.bytes, zebin.size);
    free(zebin.bytes);
    return 0;
}
