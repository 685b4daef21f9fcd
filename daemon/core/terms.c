/* SPDX-License-Identifier: MIT */
#include "core/terms.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "launch/arguments.h"
#include "launch/local_ids.h"
#include "zebin/source.h"

/* Allocations lie further apart than twice this. Beyond it, the nearest may not be the one meant.
 */
#define FARTHEST_MISS_BYTES (256 * MIB)

/* Places */

static const char *keep(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, MIN(strlen(text), TERMS_MAX_NAME_BYTES));
}

static const struct launch_region *region_of(const struct launch *launch, const uint32_t group[3])
{
    for (const struct launch_region *region = launch->regions;
         region < launch->regions + launch->region_count; region++) {
        bool holds = true;

        for (unsigned axis = 0; axis < 3; axis++)
            holds &= group[axis] - region->first_group[axis] < region->group_count[axis];
        if (holds)
            return region;
    }
    return NULL;
}

static void find_work_item(struct source_place *found, const struct launch *launch,
                           const struct soft_place *place)
{
    const struct launch_request *request = &launch->request;
    const struct launch_region *region = region_of(launch, place->group);
    const uint32_t simd = request->kernel->simd;
    uint32_t index = place->thread * simd + place->lane % simd;

    if (!region)
        return;
    found->dimensions = request->dimensions;
    for (unsigned speed = 0; speed < 3; speed++) {
        const unsigned axis = region->walk_order[speed];

        found->group[axis] = place->group[axis];
        found->work_item[axis] = request->offset[axis] + place->group[axis] * request->local[axis] +
                                 index % region->group_size[axis];
        index /= region->group_size[axis];
    }
}

struct source_place terms_of_place(const struct launch *launch, const struct soft_place *place,
                                   struct arena *arena)
{
    const struct program *program = launch->request.program;
    const char *kernel = launch->request.kernel->name;
    const uint64_t address = place->instruction_address;
    struct source_place found = {.kernel = keep(arena, kernel)};
    uint32_t offset;
    const char *code = address ? program_locate(program, address, &offset) : NULL;

    if (address)
        find_work_item(&found, launch, place);
    if (!code)
        return found;

    const struct source_line *line =
        program_find_line(program, address - program->segments[PROGRAM_SEGMENT_CODE].address);
    found.function = strcmp(code, kernel) != 0 ? keep(arena, SHORT_NAME(code)) : NULL;
    found.instruction = keep(arena, place->instruction);
    found.offset = offset;
    found.file = line ? keep(arena, line->file) : NULL;
    found.line = line ? line->number : 0;
    return found;
}

const char *terms_of_work_item(const struct source_place *place, struct arena *arena)
{
    const char *ids = "";

    for (unsigned axis = 0; axis < place->dimensions; axis++)
        ids = arena_printf(arena, "%s%s%" PRIu64, ids, axis ? ", " : "", place->work_item[axis]);
    return place->dimensions ? arena_printf(arena, "work-item (%s)", ids) : "a work-item";
}

const char *terms_of_line(const struct source_place *place, struct arena *arena)
{
    if (place->file)
        return arena_printf(arena, "%s:%u", place->file, place->line);
    if (!place->instruction)
        return "an unknown instruction";
    return arena_printf(arena, "instruction offset 0x%x", place->offset);
}

/* Locations */

/* Looks for the object that an access was most likely meant for. */
struct search {
    const struct soft_location *location;
    uint64_t anchor; /* its home, if it has one */

    const char *name; /* of the nearest so far; NULL for an argument that has none */
    bool is_quoted;
    size_t argument;
    uint64_t address, size, distance;
};

static bool offer(struct search *search, uint64_t address, uint64_t size)
{
    const uint64_t offset = search->anchor - address;
    const uint64_t distance = offset < size ? 0 : (int64_t)offset < 0 ? -offset : offset - size + 1;

    if (distance >= search->distance)
        return false;
    *search = (struct search){search->location, search->anchor, .address = address, .size = size,
                              .distance = distance};
    return true;
}

static void offer_named(struct search *search, uint64_t address, uint64_t size, const char *name,
                        bool is_quoted)
{
    if (size && offer(search, address, size)) {
        search->name = name;
        search->is_quoted = is_quoted;
    }
}

static void offer_argument(struct search *search, const struct launch *launch, size_t index,
                           uint64_t address, uint64_t size)
{
    if (offer(search, address, size)) {
        search->name = launch->request.kernel->parameters[index].name;
        search->is_quoted = true;
        search->argument = index;
    }
}

/* Views of one buffer may start at the same place, or within the dword where a surface does. */
static bool has_surface(const struct program_parameter *parameter,
                        const struct launch_argument *argument,
                        const struct soft_location *location)
{
    const struct launch_buffer *buffer = argument->buffer;

    return location->has_home &&
           argument_surface_address(parameter, argument) == location->home_address &&
           align_up(buffer->address + buffer->size, SURFACE_ALIGNMENT) ==
               location->home_address + location->home_size;
}

static void search_global(struct search *search, const struct launch *launch)
{
    const struct launch_request *request = &launch->request;
    const struct gpu_span *segments = request->program->segments;

    for (size_t i = 0; i < request->argument_count; i++) {
        const struct launch_argument *argument = &request->arguments[i];

        if (argument->kind != LAUNCH_ARGUMENT_BUFFER)
            continue;

        const bool is_sure =
            has_surface(&request->kernel->parameters[i], argument, search->location);
        if (is_sure)
            search->distance = UINT64_MAX;
        offer_argument(search, launch, i, argument->buffer->address, argument->buffer->size);
        if (is_sure)
            return;
    }
    offer_named(search, segments[PROGRAM_SEGMENT_CONSTANTS].address,
                segments[PROGRAM_SEGMENT_CONSTANTS].size, "the program's constants", false);
    offer_named(search, segments[PROGRAM_SEGMENT_GLOBALS].address,
                segments[PROGRAM_SEGMENT_GLOBALS].size, "the program's variables", false);
}

static void search_local(struct search *search, const struct launch *launch)
{
    const struct program_kernel *kernel = launch->request.kernel;

    for (size_t i = 0; i < kernel->local_variable_count; i++) {
        const struct local_variable *variable = &kernel->local_variables[i];

        offer_named(search, variable->offset, variable->size, variable->name, true);
    }
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (kernel->parameters[i].kind == PARAMETER_LOCAL)
            offer_argument(search, launch, i, launch_local_address(launch, i),
                           launch->request.arguments[i].local_bytes);
    }
    if (!kernel_lists_local_memory(kernel))
        offer_named(search, 0, kernel->slm_bytes, "the kernel's local memory", false);
}

static const char *name_of(const struct search *search, struct arena *arena)
{
    if (!search->name)
        return arena_printf(arena, "argument %zu", search->argument);
    return search->is_quoted ? arena_printf(arena, "`%s`", SHORT_NAME(search->name)) : search->name;
}

static const char *bytes_in_words(uint64_t count, struct arena *arena)
{
    return arena_printf(arena, "%" PRIu64 " byte%s", count, count == 1 ? "" : "s");
}

/* A distance is how far the access reaches. */
static const char *relate(const struct search *search, struct arena *arena)
{
    const int64_t offset = (int64_t)(search->location->address - search->address);
    const uint64_t end = (uint64_t)offset + search->location->bytes;
    const char *relation;

    if (offset < 0)
        relation =
            arena_printf(arena, "%s before the start", bytes_in_words(-(uint64_t)offset, arena));
    else if (end > search->size)
        relation =
            arena_printf(arena, "%s past the end", bytes_in_words(end - search->size, arena));
    else
        relation = arena_printf(arena, "byte %" PRId64, offset);
    return arena_printf(arena, "%s of %s (%s)", relation, name_of(search, arena),
                        bytes_in_words(search->size, arena));
}

static const char *describe_pixel(const struct search *search, const struct launch *launch,
                                  struct arena *arena)
{
    const struct hw_image *image = search->distance || !search->is_quoted
                                       ? NULL
                                       : launch->request.arguments[search->argument].buffer->image;
    const int32_t *pixel = search->location->pixel;

    if (!image)
        return "a pixel outside an image";

    const bool has_rows = image->kind >= HW_IMAGE_2D;
    const bool has_slices = image->kind == HW_IMAGE_1D_ARRAY ||
                            (image->kind > HW_IMAGE_2D && image->kind != HW_IMAGE_2D_MSAA);
    const char *place = arena_printf(arena, "%d", pixel[0]);
    const char *size = arena_printf(arena, "%u", image->width);
    if (has_rows) {
        place = arena_printf(arena, "%s, %d", place, pixel[1]);
        size = arena_printf(arena, "%s x %u", size, image->height);
    }
    if (has_slices) {
        place = arena_printf(arena, "%s, %d", place, pixel[2] / (int32_t)image->samples);
        size = arena_printf(arena, "%s x %u", size, image->depth * image->layers);
    }
    return arena_printf(arena, "pixel (%s), outside %s (%s)", place, name_of(search, arena), size);
}

const char *terms_of_location(const struct launch *launch, const struct soft_location *location,
                              struct arena *arena)
{
    struct search search = {location,
                            location->has_home ? location->home_address : location->address,
                            .distance = FARTHEST_MISS_BYTES};

    switch (location->storage) {
    case SOFT_STORAGE_PRIVATE:
    case SOFT_STORAGE_SPILL:
        offer_named(&search, 0, location->home_size, "its thread's private memory", false);
        break;
    case SOFT_STORAGE_LOCAL:
        search_local(&search, launch);
        break;
    case SOFT_STORAGE_IMAGE:
        search_global(&search, launch);
        return describe_pixel(&search, launch, arena);
    default:
        if (search.anchor + DEVICE_NULL_GUARD_BYTES < 2 * DEVICE_NULL_GUARD_BYTES)
            return arena_printf(arena, "offset %" PRId64 " from a null pointer",
                                (int64_t)location->address);
        search_global(&search, launch);
    }
    if (search.distance < FARTHEST_MISS_BYTES)
        return relate(&search, arena);
    return "a place far from all its arguments";
}
