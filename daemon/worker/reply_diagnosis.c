/* SPDX-License-Identifier: MIT */
#include "worker/reply_diagnosis.h"

/* Names are bounded and printable, so escaping at most doubles them. */
enum {
    FINDING_BYTES = 24 * KIB,
    KERNEL_BYTES = 4 * KIB,
    LINE_BYTES = 2 * KIB,
};

uint64_t reply_diagnosis_bytes(const struct diagnosis *diagnosis)
{
    return diagnosis->checks * MAX_FINDINGS * FINDING_BYTES +
           diagnosis->counts *
               (PROFILE_MAX_KERNELS * KERNEL_BYTES + PROFILE_MAX_LINES * LINE_BYTES);
}

static void write_if_known(struct writer *writer, const char *key, const char *text)
{
    if (text && *text)
        writer_string(writer, key, text);
}

static void write_count(struct writer *writer, const char *key, uint64_t count)
{
    writer_integer(writer, key, (int64_t)MIN(count, INT64_MAX));
}

static void write_place(struct writer *writer, const struct source_place *place)
{
    write_if_known(writer, "kernel", place->kernel);
    write_if_known(writer, "function", place->function);
    write_if_known(writer, "file", place->file);
    if (place->line)
        write_count(writer, "line", place->line);
    if (place->dimensions) {
        writer_integers(writer, "workItem", place->work_item, place->dimensions);
        writer_integers(writer, "group", place->group, place->dimensions);
    }
    write_if_known(writer, "instruction", place->instruction);
    if (place->instruction)
        write_count(writer, "instructionOffset", place->offset);
}

void reply_stop(struct writer *writer, const struct diagnosis *diagnosis)
{
    write_place(writer, &diagnosis->stop);
    write_if_known(writer, "address", diagnosis->stop_address);
}

void reply_findings(struct writer *writer, const struct findings *findings, size_t first)
{
    writer_begin_array(writer, "findings");
    for (size_t i = first; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        writer_begin_object(writer, NULL);
        writer_string(writer, "kind", finding_kind(finding));
        writer_string(writer, "message", finding->message);
        write_count(writer, "count", finding->count);
        write_place(writer, &finding->place);
        write_if_known(writer, "address", finding->address);
        if (finding->other.kernel) {
            writer_begin_object(writer, "other");
            write_place(writer, &finding->other);
            writer_end_object(writer);
        }
        writer_end_object(writer);
    }
    writer_end_array(writer);
    if (findings->omitted)
        write_count(writer, "omittedFindings", findings->omitted);
}

static void write_counts(struct writer *writer, const struct counts *counts)
{
    static const char *const storages[SOFT_STORAGE_COUNT] = {
        [SOFT_STORAGE_GLOBAL] = "global",   [SOFT_STORAGE_LOCAL] = "local",
        [SOFT_STORAGE_PRIVATE] = "private", [SOFT_STORAGE_SPILL] = "spill",
        [SOFT_STORAGE_IMAGE] = "image",
    };

    write_count(writer, "instructions", counts->instructions);
    write_count(writer, "lanes", counts->lanes);
    write_count(writer, "activeLanes", counts->active_lanes);
    for (int storage = 0; storage < SOFT_STORAGE_COUNT; storage++) {
        const struct soft_traffic *traffic = &counts->traffic[storage];

        if (!traffic->cache_lines)
            continue;
        writer_begin_object(writer, storages[storage]);
        write_count(writer, "readBytes", traffic->read_bytes);
        write_count(writer, "writtenBytes", traffic->written_bytes);
        write_count(writer, "cacheLines", traffic->cache_lines);
        writer_end_object(writer);
    }
}

static void write_kernel(struct writer *writer, const struct kernel_profile *kernel)
{
    writer_string(writer, "kernel", kernel->name);
    write_count(writer, "simd", kernel->simd);
    write_count(writer, "registers", kernel->registers);
    write_count(writer, "dispatches", kernel->dispatches);
    write_count(writer, "threads", kernel->threads);

    writer_begin_object(writer, "occupancy");
    write_count(writer, "residentThreads", kernel->occupancy.resident_threads);
    write_count(writer, "deviceThreads", kernel->occupancy.device_threads);
    write_if_known(writer, "limit", kernel->occupancy.limit);
    writer_end_object(writer);

    writer_begin_object(writer, "total");
    write_counts(writer, &kernel->counts);
    writer_end_object(writer);

    writer_begin_array(writer, "lines");
    for (size_t i = 0; i < kernel->line_count; i++) {
        writer_begin_object(writer, NULL);
        writer_string(writer, "file", kernel->lines[i].file);
        write_count(writer, "line", kernel->lines[i].line);
        write_counts(writer, &kernel->lines[i].counts);
        writer_end_object(writer);
    }
    writer_end_array(writer);
}

void reply_profile(struct writer *writer, const struct profile *profile)
{
    writer_begin_array(writer, "counts");
    for (size_t i = 0; i < profile->kernel_count; i++) {
        writer_begin_object(writer, NULL);
        write_kernel(writer, &profile->kernels[i]);
        writer_end_object(writer);
    }
    writer_end_array(writer);
}
