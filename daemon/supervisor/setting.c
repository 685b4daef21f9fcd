#include "supervisor/setting.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <uv.h>

#include "base/duration.h"
#include "base/yaml_tree.h"

/* Values are printed in the first unit that divides them. A table ends with a null name. */
struct unit {
    const char *name;
    uint64_t factor;
};

static const struct unit no_units[] = {{"", 1}, {0}};

static const struct unit byte_units[] = {
    {"TiB", KIB *GIB},
    {"GiB", GIB},
    {"MiB", MIB},
    {"KiB", KIB},
    {"", 1},
    {"B", 1},
    {"T", KIB *GIB},
    {"G", GIB},
    {"M", MIB},
    {"K", KIB},
    {"TB", 1000000000000},
    {"GB", 1000000000},
    {"MB", 1000000},
    {"kB", 1000},
    {0},
};

static const struct unit time_units[] = {
    {"h", 3600000}, {"min", 60000}, {"s", 1000}, {"ms", 1}, {0},
};

static const struct {
    const struct unit *units;
    const char *noun, *example;
} quantities[] = {
    [SETTING_NUMBER] = {no_units, "a whole number", ""},
    [SETTING_BYTES] = {byte_units, "a size", ", such as 512MiB, 2GiB or 25%"},
    [SETTING_MILLISECONDS] = {time_units, "a time", ", with its unit: ms, s, min or h"},
};

uint64_t setting_all_memory_bytes(void)
{
    uint64_t total = uv_get_total_memory(), constrained = uv_get_constrained_memory();

    return align_down(constrained ? MIN(total, constrained) : total, 4 * MIB);
}

const struct setting *setting_find(const struct setting *table, const char *key)
{
    for (; table->key; table++) {
        if (strcmp(table->key, key) == 0)
            return table;
    }
    return NULL;
}

static double unit_factor(enum setting_kind kind, const char *name)
{
    if (kind == SETTING_BYTES && strcmp(name, "%") == 0)
        return (double)setting_all_memory_bytes() / 100;
    for (const struct unit *unit = quantities[kind].units; unit->name; unit++) {
        if (strcasecmp(unit->name, name) == 0)
            return (double)unit->factor;
    }
    return NAN;
}

static bool parse_quantity(const struct setting *setting, const char *text, uint64_t *value)
{
    char *end;
    double number = strtod(text, &end);

    if (!isdigit((unsigned char)text[0]) || end != text + strspn(text, "0123456789."))
        return false;
    if (setting->kind == SETTING_NUMBER && number != floor(number))
        return false;
    if (number != 0 || *end)
        number = round(number * unit_factor(setting->kind, end + strspn(end, " ")));
    if (!(number >= (double)setting->least && number <= (double)setting->most))
        return false;
    *value = (uint64_t)number;
    return true;
}

/* Settings run from milliseconds to days, so a bare number could mean any of them. */
static bool parse_time(const struct setting *setting, const char *text, uint64_t *value)
{
    return duration_parse(text, value) &&
           (!*value || isalpha((unsigned char)text[strlen(text) - 1])) &&
           *value >= setting->least && *value <= setting->most;
}

struct quantity_text {
    char text[32];
};

static struct quantity_text format_quantity(enum setting_kind kind, uint64_t value)
{
    const struct unit *unit = value ? quantities[kind].units : no_units;
    struct quantity_text result;

    while (value % unit->factor != 0)
        unit++;
    snprintf(result.text, sizeof result.text, "%" PRIu64 "%s", value / unit->factor, unit->name);
    return result;
}

static bool parse_switch(const char *text, bool *on)
{
    return tree_to_bool(&(struct tree_node){.text = text}, on);
}

static bool parse_choice(const struct setting *setting, const char *text, uint64_t *value,
                         char *expected, size_t size)
{
    size_t used = 0;
    bool on;

    /* To YAML, "true" and "on" are one word. */
    if (parse_switch(text, &on))
        text = on ? "on" : "off";
    for (size_t i = 0; setting->choices[i]; i++) {
        const char *separator = i == 0 ? "" : setting->choices[i + 1] ? ", " : " or ";

        if (strcasecmp(setting->choices[i], text) == 0) {
            *value = i;
            return true;
        }
        if (used < size)
            used += snprintf(expected + used, size - used, "%s%s", separator, setting->choices[i]);
    }
    return false;
}

bool setting_parse(const struct setting *setting, const char *text, void *structure, char *expected,
                   size_t expected_size)
{
    uint64_t *value = (uint64_t *)((char *)structure + setting->offset);
    enum setting_kind kind = setting->kind;

    if (kind == SETTING_CHOICE)
        return parse_choice(setting, text, value, expected, expected_size);
    if (kind == SETTING_SWITCH) {
        bool on = false, understood = parse_switch(text, &on);

        snprintf(expected, expected_size, "true or false");
        *value = on;
        return understood;
    }
    snprintf(expected, expected_size, "%s from %s to %s%s", quantities[kind].noun,
             format_quantity(kind, setting->least).text, format_quantity(kind, setting->most).text,
             quantities[kind].example);
    return kind == SETTING_MILLISECONDS ? parse_time(setting, text, value)
                                        : parse_quantity(setting, text, value);
}

void settings_print(FILE *out, const char *indent, const struct setting *table,
                    const void *structure)
{
    for (const struct setting *setting = table; setting->key; setting++) {
        uint64_t value = *(const uint64_t *)((const char *)structure + setting->offset);

        fprintf(out, "%s%s: ", indent, setting->key);
        if (setting->kind == SETTING_CHOICE)
            fprintf(out, "%s\n", setting->choices[value]);
        else if (setting->kind == SETTING_SWITCH)
            fprintf(out, "%s\n", value ? "true" : "false");
        else
            fprintf(out, "%s\n", format_quantity(setting->kind, value).text);
    }
}
