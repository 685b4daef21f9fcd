#include "zebin/schema.h"

#include <string.h>

const struct tree_node empty_list = {.kind = TREE_LIST, .text = ""};

static bool read_number(struct decoder *decoder, const char *name, const struct tree_node *node,
                        uint32_t *number)
{
    uint64_t value;

    if (!tree_to_unsigned(node, &value) || value > INT32_MAX)
        return decoder_invalid(decoder, node, "%s must be a number from 0 to %d", name, INT32_MAX);
    *number = value;
    return true;
}

static bool read_triple(struct decoder *decoder, const struct tree_node *node, uint32_t *numbers)
{
    if (node->kind != TREE_LIST || node->count != 3)
        return decoder_invalid(decoder, node, "%s must be a list of three numbers", node->key);
    TREE_FOR_EACH(element, node)
        if (!read_number(decoder, node->key, element, numbers++))
            return false;
    return true;
}

static bool read_choice(struct decoder *decoder, const struct attribute *attribute,
                        const struct tree_node *node, unsigned *choice)
{
    if (node->kind != TREE_SCALAR)
        return decoder_invalid(decoder, node, "%s must be a word", node->key);
    for (size_t i = 0; i < attribute->choice_count; i++) {
        if (attribute->choices[i] && strcmp(attribute->choices[i], node->text) == 0) {
            *choice = i;
            return true;
        }
    }
    return decoder_unknown(decoder, attribute->name, node->text);
}

static bool read_node(struct decoder *decoder, const struct tree_node *node, enum tree_kind kind,
                      const struct tree_node **destination)
{
    static const char *const kind_names[] = {
        [TREE_SCALAR] = "text",
        [TREE_LIST] = "a list",
        [TREE_MAP] = "a map",
    };

    if (node->kind == kind)
        *destination = node;
    else if (!tree_is_null(node))
        return decoder_invalid(decoder, node, "%s must be %s", node->key, kind_names[kind]);
    return true;
}

static bool is_off(const struct tree_node *node)
{
    return strcmp(node->text, "false") == 0 || strcmp(node->text, "0") == 0;
}

static bool read_attribute(struct decoder *decoder, const struct attribute *attribute,
                           const struct tree_node *node, void *member)
{
    switch (attribute->type) {
    case ATTRIBUTE_IGNORED:
        return true;
    case ATTRIBUTE_REFUSED:
        if (!is_off(node))
            decoder_refuse_feature(decoder, attribute->refusal, attribute->name);
        return true;
    case ATTRIBUTE_FLAG:
        return tree_to_bool(node, member) ||
               decoder_invalid(decoder, node, "%s must be true or false", node->key);
    case ATTRIBUTE_NUMBER:
        if (!attribute->required && strcmp(node->text, "-1") == 0)
            return true;
        return read_number(decoder, node->key, node, member);
    case ATTRIBUTE_TRIPLE:
        return read_triple(decoder, node, member);
    case ATTRIBUTE_CHOICE:
        return read_choice(decoder, attribute, node, member);
    case ATTRIBUTE_TEXT:
        return read_node(decoder, node, TREE_SCALAR, member);
    case ATTRIBUTE_LIST:
        return read_node(decoder, node, TREE_LIST, member);
    default:
        return read_node(decoder, node, TREE_MAP, member);
    }
}

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text);

    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

/* The compiler's names for what merely advises or describes end alike. */
static bool read_unknown(struct decoder *decoder, const struct schema *schema, const char *key)
{
    if (!schema->descriptive && !strstr(key, "_hint") && !ends_with(key, "_info"))
        return decoder_unknown(decoder, "attribute", key);
    decoder_hint(decoder, "unknown-attribute",
                 "the attribute '%.96s' of %s is unknown; it only describes, and was ignored", key,
                 schema->name);
    return true;
}

static const struct attribute *find_attribute(const struct schema *schema, const char *key)
{
    for (size_t i = 0; i < schema->count; i++) {
        const struct attribute *attribute = &schema->attributes[i];

        if (attribute->name[0] == key[0] && strcmp(attribute->name, key) == 0)
            return attribute;
    }
    return NULL;
}

bool schema_read(struct decoder *decoder, const struct schema *schema, const struct tree_node *map,
                 void *structure)
{
    uint64_t given = 0; /* no table has more than 64 attributes */

    if (!map)
        return true;
    if (map->kind != TREE_MAP)
        return decoder_invalid(decoder, map, "%s must be a map", schema->name);

    TREE_FOR_EACH(node, map) {
        const struct attribute *attribute = find_attribute(schema, node->key);

        if (!attribute) {
            if (!read_unknown(decoder, schema, node->key))
                return false;
            continue;
        }
        if (!read_attribute(decoder, attribute, node, (char *)structure + attribute->offset))
            return false;
        if (!tree_is_null(node) || attribute->type == ATTRIBUTE_TEXT)
            given |= UINT64_C(1) << (attribute - schema->attributes);
    }
    for (size_t i = 0; i < schema->count; i++)
        if (schema->attributes[i].required && !(given >> i & 1))
            return decoder_invalid(decoder, map, "%s lacks its %s", schema->name,
                                   schema->attributes[i].name);
    return true;
}
