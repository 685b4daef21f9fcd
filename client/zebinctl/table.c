#include "zebinctl/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"

void table_add(struct table *table, const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    *XAPPEND(table->cells, table->cell_count) = printable(text);
}

const char *json_display(const json_t *value)
{
    const char *text = "";

    if (json_is_string(value))
        return printable(json_string_value(value));
    if (json_is_integer(value))
        return arena_printf(&process_arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "yes" : "no";
    for (size_t i = 0; i < json_array_size(value); i++)
        text = arena_printf(&process_arena, "%s%s%s", text, i ? " " : "",
                            json_display(json_array_get(value, i)));
    return *text ? text : "-";
}

void table_add_member(struct table *table, const json_t *object, const char *key)
{
    table_add(table, "%s", json_member_text(object, key));
}

static void print_row(const struct table *table, const char *const *cells, const size_t *widths,
                      size_t columns)
{
    fputs(table->indent ?: "", stdout);
    for (size_t i = 0; i + 1 < columns; i++)
        printf("%-*s  ", (int)widths[i], cells[i]);
    puts(cells[columns - 1]);
}

void table_print(struct table *table)
{
    size_t columns = 1;

    while (table->headings[columns])
        columns++;
    size_t *widths = ARENA_NEW(&process_arena, size_t, columns);
    for (size_t i = 0; i < columns; i++)
        widths[i] = strlen(table->headings[i]);
    for (size_t i = 0; i < table->cell_count; i++)
        widths[i % columns] = MAX(widths[i % columns], strlen(table->cells[i]));

    if (table->cell_count)
        print_row(table, table->headings, widths, columns);
    for (size_t i = 0; i + columns <= table->cell_count; i += columns)
        print_row(table, table->cells + i, widths, columns);
    free(TAKE_POINTER(table->cells));
    table->cell_count = 0;
}
