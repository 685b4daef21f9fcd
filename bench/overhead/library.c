/* Times zebind through libzebind's queues, and so through the ring.
 * usage: overhead-library first|warm|idle ZEBIN SOCKET */
#include <zebind-context.h>

#include "bench/overhead/measure.h"

#define CHECK(function, ...)                         \
    do {                                             \
        struct zebind_error error;                   \
        if (function(__VA_ARGS__, &error))           \
            errx(EXIT_FAILURE, "%s", error.message); \
    } while (0)

static struct zebind_queue *queue;
static uint32_t count;
static struct zebind_argument arguments[] = {
    {.kind = ZEBIND_ARGUMENT_BUFFER},
    {.kind = ZEBIND_ARGUMENT_BUFFER},
    {.kind = ZEBIND_ARGUMENT_VALUE, .pointer = &count, .size = sizeof count},
};
static struct zebind_launch launch = {
    .dimensions = 1,
    .global = {GLOBAL_SIZE},
    .local = {LOCAL_SIZE},
    .arguments = arguments,
    .argument_count = ARRAY_SIZE(arguments),
};

static void load(const char *path, const char *socket_path)
{
    struct zebind_context *context;
    struct zebind_module *module;
    size_t size;
    const uint8_t *zebin = read_file(path, &size);

    CHECK(zebind_context_open, socket_path, NULL, 0, &context);
    if (!strcmp(zebind_device_driver(zebind_context_device(context)), "soft"))
        errx(EXIT_FAILURE, "the daemon did not choose the null device");
    CHECK(zebind_module_load, context, zebin, size, &module);
    launch.module = module;
    for (int i = 0; i < 2; i++) {
        struct zebind_buffer *buffer;

        CHECK(zebind_buffer_create, context, &(struct zebind_buffer_info){.size = BUFFER_BYTES},
              &buffer);
        arguments[i].buffer = buffer;
    }
    CHECK(zebind_queue_create, context, NULL, &queue);
}

static uint64_t submit(void)
{
    const struct zebind_task task = {&(struct zebind_command){.launch = &launch},
                                     .command_count = 1};
    uint64_t sequence;

    count = next_argument();
    CHECK(zebind_queue_submit, queue, &task, &sequence);
    return sequence;
}

static double round_trip_us(void)
{
    double start = now_us();

    CHECK(zebind_queue_wait, queue, submit(), -1);
    return now_us() - start;
}

/* A task is sent as it is submitted, so there is no faster way that leaves out a flush. */
static double launches_per_second(void)
{
    double start = now_us();

    for (int i = 1; i < STREAMED_DISPATCHES; i++)
        submit();
    round_trip_us();
    return per_second(STREAMED_DISPATCHES, start);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: overhead-library first|warm|idle ZEBIN SOCKET");
    load(argv[2], argv[3]);
    round_trip_us();
    if (!strcmp(argv[1], "first"))
        return signal_first_result();
    if (!strcmp(argv[1], "idle")) {
        launches_per_second();
        fclose(stdout);
        return getchar() != EOF;
    }

    report("first_result_ms", time_first_result());
    report("round_trip_us", median_of_calls(round_trip_us, SAMPLES));
    report("launches_per_s", median_of_calls(launches_per_second, STREAMS));
    return EXIT_SUCCESS;
}
