/* The top level of .ze_info. */
#include <stdio.h>
#include <string.h>

#include "zebin/schema.h"

enum {
    VERSION_MAJOR = 1,
    NEWEST_MINOR = 73,
};

struct container {
    const struct tree_node *kernels, *functions, *kernel_infos;
    enum l1_cache_policy l1_cache_policy;
};

static const char *const l1_cache_policies[] = {
    [L1_CACHE_WRITE_BYPASS] = "wbp",   [L1_CACHE_UNCACHED] = "uc",
    [L1_CACHE_WRITE_BACK] = "wb",      [L1_CACHE_WRITE_THROUGH] = "wt",
    [L1_CACHE_WRITE_STREAMING] = "ws",
};

static const struct attribute container_attributes[] = {
    IGNORED("version"),
    ATTRIBUTE("kernels", LIST, struct container, kernels),
    ATTRIBUTE("functions", LIST, struct container, functions),
    ATTRIBUTE("kernels_misc_info", LIST, struct container, kernel_infos),
    ATTRIBUTE("l1_cache_policy", CHOICE, struct container, l1_cache_policy,
              CHOICES(l1_cache_policies)),
    IGNORED("required_libs"), /* a kernel that calls into one has an undefined symbol */
    IGNORED("global_host_access_table"),
    IGNORED("kernels_cost_info"),
};
static const struct schema container_schema = SCHEMA("the top level", container_attributes);

struct kernel_info {
    const struct tree_node *name, *arguments;
};

static const struct attribute kernel_info_attributes[] = {
    ATTRIBUTE("name", TEXT, struct kernel_info, name, .required = true),
    ATTRIBUTE("args_info", LIST, struct kernel_info, arguments),
};
static const struct schema kernel_info_schema =
    SCHEMA("kernels_misc_info", kernel_info_attributes, .descriptive = true);

static bool has_kernel_code(const struct object *object)
{
    for (size_t i = 0; i < object->section_count; i++)
        if (strncmp(object->sections[i].name, ".text.", strlen(".text.")) == 0)
            return true;
    return false;
}

static const struct tree_node *parse_metadata(struct decoder *decoder)
{
    const struct tree_limits limits = {.max_nodes = PROGRAM_MAX_METADATA_VALUES};
    const struct object_section *section = object_find(&decoder->object, SHT_ZE_INFO, NULL);
    struct tree_problem problem;

    /* ocloc writes none for source that has no kernels. */
    if (!section && !has_kernel_code(&decoder->object))
        return tree_parse("", 0, limits, &decoder->scratch, &problem);
    if (!section) {
        error_set(decoder->error, ERROR_INVALID_ZEBIN, NULL, "the zebin has no .ze_info section");
        return NULL;
    }
    if (section->size > PROGRAM_MAX_METADATA_BYTES) {
        decoder_over_limit(decoder, "metadata-size", PROGRAM_MAX_METADATA_BYTES,
                           "bytes of .ze_info");
        return NULL;
    }

    size_t size = section->size;
    while (size && section->bytes[size - 1] == '\0')
        size--;
    if (!decoder_reserve(decoder, tree_bytes_needed(section->bytes, size, limits)))
        return NULL;

    const struct tree_node *root =
        tree_parse(section->bytes, size, limits, &decoder->scratch, &problem);
    if (!root)
        error_set(decoder->error, problem.over_limit ? ERROR_LIMIT_EXCEEDED : ERROR_INVALID_ZEBIN,
                  "metadata-size", ".ze_info, line %u: %s", problem.line, problem.message);
    return root;
}

static bool read_version(struct decoder *decoder, const struct tree_node *root)
{
    const struct tree_node *version = tree_find(root, "version");
    unsigned major = VERSION_MAJOR, minor = NEWEST_MINOR;

    if (version && sscanf(version->text, "%4u.%4u", &major, &minor) != 2)
        return decoder_invalid(decoder, version, "the version must be like '1.20'");
    if (major != VERSION_MAJOR)
        return FAIL(decoder->error, ERROR_UNSUPPORTED, "ze_info-version",
                    "the zebin's .ze_info has version %u.%u, and versions %d.0 to %d.%d are known",
                    major, minor, VERSION_MAJOR, VERSION_MAJOR, NEWEST_MINOR);
    if (minor > NEWEST_MINOR)
        decoder_hint(decoder, "newer-metadata",
                     "the zebin's .ze_info has version %u.%u, and the newest known is %d.%d", major,
                     minor, VERSION_MAJOR, NEWEST_MINOR);
    decoder->program->version_major = major;
    decoder->program->version_minor = minor;
    return true;
}

static int compare_infos(const void *left, const void *right)
{
    const struct kernel_info *a = left, *b = right;

    return strcmp(a->name->text, b->name->text);
}

/* Sorted by name. */
static const struct kernel_info *read_kernel_infos(struct decoder *decoder,
                                                   const struct tree_node *list)
{
    struct kernel_info *infos = ARENA_NEW(&decoder->scratch, struct kernel_info, list->count);
    struct kernel_info *info = infos;

    TREE_FOR_EACH(node, list) {
        info->arguments = &empty_list;
        if (!schema_read(decoder, &kernel_info_schema, node, info++))
            return NULL;
    }
    qsort(infos, list->count, sizeof *infos, compare_infos);
    return infos;
}

static bool read_kernels(struct decoder *decoder, const struct container *container)
{
    const struct kernel_info *infos = read_kernel_infos(decoder, container->kernel_infos);
    struct program *program = decoder->program;

    if (!infos)
        return false;
    if (container->kernels->count > PROGRAM_MAX_KERNELS)
        return decoder_over_limit(decoder, "kernels", PROGRAM_MAX_KERNELS, "kernels");
    decoder->kernels = ARENA_NEW(&program->arena, struct program_kernel, container->kernels->count);
    program->kernels = decoder->kernels;

    TREE_FOR_EACH(node, container->kernels) {
        struct kernel_info key = {.name = tree_find(node, "name")};

        if (!key.name || !*key.name->text)
            return decoder_invalid(decoder, node, "a kernel lacks its name");
        if (strcmp(key.name->text, FUNCTIONS_KERNEL_NAME) == 0) {
            if (!decode_function(decoder, node))
                return false;
            continue;
        }

        const struct kernel_info *info =
            bsearch(&key, infos, container->kernel_infos->count, sizeof key, compare_infos);
        if (!decode_kernel(decoder, node, info ? info->arguments : &empty_list) ||
            !decoder_check_budget(decoder))
            return false;
    }
    return true;
}

bool decode_metadata(struct decoder *decoder)
{
    struct container container = {&empty_list, &empty_list, &empty_list, L1_CACHE_DEFAULT};
    const struct tree_node *root = parse_metadata(decoder);

    if (!root || !read_version(decoder, root) ||
        !schema_read(decoder, &container_schema, tree_is_null(root) ? NULL : root, &container))
        return false;
    decoder->program->l1_cache_policy = container.l1_cache_policy;

    TREE_FOR_EACH(node, container.functions)
        if (!decode_function(decoder, node))
            return false;
    return read_kernels(decoder, &container);
}
