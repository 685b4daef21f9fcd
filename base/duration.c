/* SPDX-License-Identifier: MIT */
#include "base/duration.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    double milliseconds;
} units[] = {
    {"ms", 1},        {"", 1000},         {"s", 1000},        {"sec", 1000},
    {"m", 60 * 1000}, {"min", 60 * 1000}, {"h", 3600 * 1000},
};

bool duration_parse(const char *text, uint64_t *milliseconds)
{
    char *end;
    double amount = strtod(text, &end);
    const char *unit = end + strspn(end, " ");

    for (size_t i = 0; i < ARRAY_SIZE(units) && end != text; i++) {
        double total = amount * units[i].milliseconds;

        if (strcasecmp(unit, units[i].name) == 0 && total >= 0 && total < 0x1p53) {
            *milliseconds = total > 0 ? (uint64_t)fmax(round(total), 1) : 0;
            return true;
        }
    }
    return false;
}
