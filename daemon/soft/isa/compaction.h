/* A compacted instruction is half as long: most of its fields are replaced by indices into tables
 * of their common values, which are wired into the hardware. Private to the decoder. */
#pragma once

#include "soft/isa/reader.h"

#define MAX_COLUMNS 16
#define MAX_COPIES 12
#define MAX_LOOKUPS 5

/* A field in no column is 0. What only steers scheduling is left out, so rows can be equal. */
struct compaction_table {
    uint8_t column_count;
    uint8_t columns[MAX_COLUMNS]; /* enum field_id */
    const uint8_t *rows;
};

/* Defines a table, whose rows then follow in braces. */
#define COMPACTION_TABLE(name, row_count, ...)                        \
    enum {                                                            \
        name##_columns = sizeof((uint8_t[]){__VA_ARGS__})             \
    };                                                                \
    static const uint8_t name##_rows[row_count][name##_columns];      \
    static const struct compaction_table name = {                     \
        name##_columns, {__VA_ARGS__}, (const uint8_t *)name##_rows}; \
    static const uint8_t name##_rows[row_count][name##_columns]

struct compaction {
    struct {
        struct field index;
        const struct compaction_table *table;
    } lookups[MAX_LOOKUPS];
    struct {
        struct field from;
        enum field_id to;
    } copies[MAX_COPIES];
    struct field immediate;
    bool immediate_is_typed; /* it is widened as its type suggests, not always by its sign */
};

extern const struct compaction gen8_compaction, gen8_ternary_compaction, gen11_compaction;
extern const struct compaction xe_lp_compaction, xe_lp_ternary_compaction;
extern const struct compaction xe_hpg_compaction, xe_hpg_ternary_compaction;
extern const struct compaction xe_hpc_compaction, xe_hpc_ternary_compaction, xe_hpc_dpas_compaction;
extern const struct compaction xe2_compaction, xe2_ternary_compaction, xe2_dpas_compaction;
extern const struct compaction xe3p_unary_compaction;

/* Replaces the reader's bits with those of the full instruction. */
bool isa_expand(struct reader *reader);
