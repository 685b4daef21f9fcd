/* zebinctl selftest: the kernels of kernels.cl, run on one device and checked. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "zebinctl/commands/commands.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"
#include "zebinctl/session.h"
#include "zebinctl/table.h"

__asm__(".pushsection .rodata\n"
        "selftest_kernels: .incbin \"client/kernels.ar\"\n"
        "selftest_kernels_end:\n"
        ".popsection");
extern const char selftest_kernels[], selftest_kernels_end[];

enum {
    WIDTH = 64,
    HEIGHT = 16,
    ITEMS = WIDTH * HEIGHT,
    GROUP_WIDTH = 16,
    GROUP_HEIGHT = 4,
    GROUP_ITEMS = GROUP_WIDTH * GROUP_HEIGHT,

    SMALL = 3,
    LARGE_HIGH_HALF = 70000,
    REAL = 500,
    SHORT_TIMEOUT_MS = 200,
    ENDLESS_REPEAT = 1000 * 1000 * 1000,
};

static const uint64_t global[] = {WIDTH, HEIGHT}, local[] = {GROUP_WIDTH, GROUP_HEIGHT};

static uint32_t local_id(uint32_t id)
{
    return id / WIDTH % GROUP_HEIGHT * GROUP_WIDTH + id % GROUP_WIDTH;
}

static void give_payload(struct zebind_job *job)
{
    zebind_job_arg_integer(job, SMALL);
    zebind_job_arg_integer(job, (int64_t)LARGE_HIGH_HALF << 32);
    zebind_job_arg_real(job, REAL);
}

static uint32_t expect_payload(uint32_t id)
{
    uint32_t place =
        id % WIDTH / GROUP_WIDTH + 16 * (id / WIDTH / GROUP_HEIGHT) + 256 * local_id(id);

    return place * SMALL + LARGE_HIGH_HALF + REAL + ARRAY_SIZE(global);
}

static void give_slm(struct zebind_job *job)
{
    zebind_job_arg_local(job, GROUP_ITEMS * sizeof(uint32_t));
}

static uint32_t expect_slm(uint32_t id)
{
    return 3 * id;
}

static uint32_t expect_barrier(uint32_t id)
{
    return (local_id(id) + 5 * 7) % GROUP_ITEMS;
}

static void give_scratch(struct zebind_job *job)
{
    zebind_job_arg_integer(job, SMALL);
}

static uint32_t expect_scratch(uint32_t id)
{
    return id + id % 256;
}

static uint32_t expect_atomics(uint32_t id)
{
    uint32_t sum = 0;

    for (uint32_t item = id; id < 4 && item < ITEMS; item += 4)
        sum += item;
    return sum;
}

static void write_image(struct zebind_job *job)
{
    zebind_job_add_image(job, "image", "image2d", "r", "unsigned_int32", global, NULL,
                         ITEMS * sizeof(uint32_t));
    zebind_job_add_dispatch(job, "test_image_write", 2, global, local, NULL);
    zebind_job_arg_buffer(job, "image", 0);
}

static void give_image(struct zebind_job *job)
{
    zebind_job_arg_buffer(job, "image", 0);
}

static uint32_t expect_image(uint32_t id)
{
    return id + (id % WIDTH != WIDTH - 1);
}

static uint32_t expect_id(uint32_t id)
{
    return id;
}

static const struct check {
    const char *name;
    const char *kernel;
    void (*give_arguments)(struct zebind_job *job);
    uint32_t (*expect)(uint32_t id); /* NULL for a kernel that must time out */
    void (*prepare)(struct zebind_job *job);
    const char *feature;
    const char *printed;
} checks[] = {
    {"payload", "test_payload", give_payload, .expect = expect_payload},
    {"slm", "test_slm", give_slm, .expect = expect_slm},
    {"barrier", "test_barrier", .expect = expect_barrier},
    {"scratch", "test_scratch", give_scratch, .expect = expect_scratch},
    {"atomics", "test_atomics", .expect = expect_atomics},
    {"image", "test_image", give_image, expect_image, write_image, .feature = "images"},
    {"printf", "test_printf", .expect = expect_id, .printed = "item 5 of many: 2.5\n"},
    {"timeout", "test_timeout", .expect = NULL},
    {"recovery", "test_payload", give_payload, .expect = expect_payload},
};

static bool has_feature(const struct zebind_device *device, const char *name)
{
    const char *feature;

    for (size_t i = 0; (feature = zebind_device_feature(device, i)); i++)
        if (strcmp(feature, name) == 0)
            return true;
    return false;
}

static const char *judge(const struct check *check, const struct zebind_job *job,
                         const uint32_t *out)
{
    for (uint32_t id = 0; id < ITEMS; id++)
        if (out[id] != check->expect(id))
            return arena_printf(&process_arena, "item %" PRIu32 " gave %" PRIu32 ", not %" PRIu32,
                                id, out[id], check->expect(id));
    if (strcmp(zebind_job_printf_output(job), check->printed ?: "") != 0)
        return arena_printf(&process_arena, "it printed '%.80s'", zebind_job_printf_output(job));
    return NULL;
}

static const char *describe_failure(struct zebind *zebind, int status)
{
    return arena_printf(&process_arena, "%s: %s", zebind_status_name(status),
                        zebind_error_message(zebind));
}

static int prepare_timeout(struct zebind *zebind, const struct zebind_program *program,
                           const struct check *check, struct zebind_prepared **prepared)
{
    int status = zebind_create_buffer(zebind, "counts", NULL, ITEMS * sizeof(uint32_t));
    if (status)
        return status;

    struct zebind_job *job = zebind_job_new(zebind);
    zebind_job_set_program(job, program);
    zebind_job_add_dispatch(job, check->kernel, 2, global, local, NULL);
    zebind_job_arg_buffer(job, "counts", 0);
    status = zebind_job_prepare(job, prepared);
    zebind_job_free(job);
    return status;
}

/* This and the next return NULL, or what went wrong. */
static const char *run_timeout(struct zebind *zebind, const struct zebind_program *program,
                               const struct check *check)
{
    struct zebind_prepared *prepared;
    int status = prepare_timeout(zebind, program, check, &prepared);

    if (status)
        return describe_failure(zebind, status);

    struct zebind_job *job = zebind_job_new_replay(prepared, ENDLESS_REPEAT);
    zebind_job_set_timeout_ms(job, SHORT_TIMEOUT_MS);
    status = zebind_job_run(job);
    zebind_job_free(job);
    if (status == ZEBIND_ERROR_TIMED_OUT)
        return NULL;
    return status ? describe_failure(zebind, status) : "endless work was reported to have finished";
}

static const char *run_check(struct zebind *zebind, const struct zebind_program *program,
                             const struct check *check)
{
    struct zebind_job *job = zebind_job_new(zebind);
    uint32_t out[ITEMS];

    zebind_job_set_program(job, program);
    zebind_job_add_buffer(job, "out", NULL, sizeof out);
    zebind_job_add_read(job, "out", out, sizeof out);
    if (check->prepare)
        check->prepare(job);
    zebind_job_add_dispatch(job, check->kernel, 2, global, local, NULL);
    zebind_job_arg_buffer(job, "out", 0);
    if (check->give_arguments)
        check->give_arguments(job);

    int status = zebind_job_run(job);
    const char *problem = status ? describe_failure(zebind, status) : judge(check, job, out);
    zebind_job_free(job);
    return problem;
}

static json_t *describe_system(struct zebind *zebind, const struct zebind_device *device)
{
    json_auto_t *daemon = session_call(zebind, "org.varlink.service.GetInfo", NULL);
    struct utsname system;

    uname(&system);
    return json_pack("{s:O?, s:o, s:s, s:s, s:s, s:s, s:[]}", "version",
                     json_object_get(daemon, "version"), "linux", json_text(system.release),
                     "device", zebind_device_name(device), "target", zebind_device_target(device),
                     "generation", zebind_device_generation(device), "driver",
                     zebind_device_driver(device), "checks");
}

void command_selftest(void)
{
    struct zebind *zebind = session_open();
    const struct zebind_device *device = session_choose_device(zebind, options.device);
    json_auto_t *report = describe_system(zebind, device);
    struct zebind_program *program;
    unsigned failures = 0;

    if (!options.json)
        printf("zebind %s on Linux %s\n%s: %s (%s), driver %s\n",
               json_member_text(report, "version"), json_member_text(report, "linux"),
               json_member_text(report, "device"), json_member_text(report, "target"),
               json_member_text(report, "generation"), json_member_text(report, "driver"));
    session_check(zebind,
                  zebind_load(zebind, selftest_kernels, selftest_kernels_end - selftest_kernels,
                              zebind_device_name(device), &program));
    for (const struct check *check = checks; check < checks + ARRAY_SIZE(checks); check++) {
        bool applies = !check->feature || has_feature(device, check->feature);
        const char *detail = !applies        ? "the device does not have this"
                             : check->expect ? run_check(zebind, program, check)
                                             : run_timeout(zebind, program, check);
        const char *result = !applies ? "skipped" : detail ? "failed" : "ok";

        failures += applies && detail;
        json_array_append_new(json_object_get(report, "checks"),
                              json_pack("{s:s, s:s, s:s*}", "name", check->name, "result", result,
                                        "detail", detail ? printable(detail) : NULL));
        if (!options.json)
            printf("  %-10s%s%s%s\n", check->name, result, detail ? ": " : "",
                   printable(detail ?: ""));
        flush_output();
    }
    if (failures) {
        report_attach("report", json_incref(report));
        die(EXIT_MISMATCH, "%u of %zu checks failed", failures, ARRAY_SIZE(checks));
    }
    if (options.json)
        print_json_line(json_incref(report));
}
