/* Times zebind's JSON on a raw socket, beside a bare echo and plain file transfers.
 * usage: overhead-json first|warm ZEBIN SOCKET */
#include <fcntl.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "bench/overhead/measure.h"
#include "proto/base64.h"

enum {
    BLOCK = 500, /* samples of one kind, before it is the other's turn */
    RUN_WINDOW = 32,
    LONG_RUN = 100,
    LONG_RUN_WINDOW = 4,
    REPLAYS = 20000,
    COPY_BYTES = 256 * MIB,
    COPIES = 5,
};

struct call {
    char text[32 * KIB];
    size_t size; /* with the NUL */
};

static char reply[64 * KIB];

PRINTF_LIKE(3)
static struct call *compose(struct call *call, const char *method, const char *format, ...)
{
    FILE *text = fmemopen(call->text, sizeof call->text, "w");
    va_list arguments;

    fprintf(text, "{\"method\":\"io.zebind.%s\",\"parameters\":{", method);
    va_start(arguments, format);
    vfprintf(text, format, arguments);
    va_end(arguments);
    fputs("}}", text);
    fclose(text);
    call->size = strlen(call->text) + 1;
    return call;
}

static const char *dispatches(int count, const char *input)
{
    static char text[sizeof(struct call)];
    char *next = text + sprintf(text, "\"dispatches\":[");

    for (int i = 0; i < count; i++)
        next += sprintf(next,
                        "{\"kernel\":\"square\",\"global\":[%d],\"local\":[%d],\"args\":["
                        "{\"buffer\":\"%s\"},{\"buffer\":\"out\"},{\"integer\":%u}]}%c",
                        GLOBAL_SIZE, LOCAL_SIZE, input, next_argument(), i + 1 < count ? ',' : ']');
    return text;
}

static const char *inline_zebin(const char *path)
{
    static char text[2 * LARGEST_FILE_BYTES] = "\"zebin\":{\"base64\":\"";
    char *start = strchr(text, '\0');
    size_t size;
    const uint8_t *bytes = read_file(path, &size);

    base64_encode(start, bytes, size);
    sprintf(start + base64_encoded_length(size), "\"}");
    return text;
}

static int connect_to(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        err(EXIT_FAILURE, "%s", path);
    return fd;
}

/* That of the first dispatch, if there is one. */
static void change_argument(struct call *call)
{
    static const char key[] = "\"integer\":";
    char *digits = strstr(call->text, key);

    for (unsigned i = 3, number = next_argument(); digits && i--; number /= 10)
        digits[strlen(key) + i] = (char)('0' + number % 10);
}

static void send_call(int socket, struct call *call, int fd)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.header = {CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {
        .msg_iov = &(struct iovec){call->text, call->size},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };

    change_argument(call);
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    if ((fd < 0 ? write(socket, call->text, call->size) : sendmsg(socket, &message, 0)) !=
        (ssize_t)call->size)
        err(EXIT_FAILURE, "cannot send a call");
}

/* Reads once, and returns how many replies ended in that read. */
static int receive(int socket)
{
    ssize_t size = read(socket, reply, sizeof reply - 1);
    int count = 0;

    if (size <= 0)
        errx(EXIT_FAILURE, "the connection ended");
    reply[size] = '\0';
    const char *error = memmem(reply, size, "\"error\"", strlen("\"error\""));
    if (error)
        errx(EXIT_FAILURE, "%s", error);
    for (ssize_t i = 0; i < size; i++)
        count += !reply[i];
    return count;
}

static double round_trip_us(int socket, struct call *call, int fd)
{
    double start = now_us();

    send_call(socket, call, fd);
    while (!receive(socket))
        ;
    return now_us() - start;
}

static double calls_per_second(int socket, struct call *call, int total, int window)
{
    double start = now_us();

    for (int sent = 0, answered = 0; answered < total; answered += receive(socket)) {
        for (; sent < total && sent - answered < window; sent++)
            send_call(socket, call, -1);
    }
    return per_second(total, start);
}

struct trip {
    const char *figure;
    int socket;
    struct call *call;
};

/* They take turns, so that both meet the same noise. */
static void compare_round_trips(const struct trip trips[2])
{
    static double samples[2][SAMPLES];

    for (int first = 0; first < SAMPLES; first += BLOCK) {
        for (int side = 0; side < 2; side++) {
            for (int i = first; i < first + BLOCK; i++)
                samples[side][i] = round_trip_us(trips[side].socket, trips[side].call, -1);
        }
    }
    for (int side = 0; side < 2; side++)
        report(trips[side].figure, median(samples[side], SAMPLES));
}

/* The least that a server with an event loop can do. */
static int start_echo(void)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        err(EXIT_FAILURE, "socketpair");
    if (fork() == 0) {
        struct epoll_event event = {.events = EPOLLIN};
        int poller = epoll_create1(0);
        ssize_t size;

        close(ends[0]);
        epoll_ctl(poller, EPOLL_CTL_ADD, ends[1], &event);
        while (epoll_wait(poller, &event, 1, -1) > 0 &&
               (size = read(ends[1], reply, sizeof reply)) > 0 &&
               write(ends[1], reply, size) == size)
            ;
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    return ends[0];
}

static long reply_number(const char *key)
{
    const char *found = strstr(reply, key);

    if (!found)
        errx(EXIT_FAILURE, "no %s in %s", key, reply);
    return strtol(found + strlen(key), NULL, 10);
}

static void create_buffer(int socket, const char *name, uint64_t size)
{
    struct call call;

    compose(&call, "CreateBuffer", "\"buffer\":{\"name\":\"%s\",\"size\":%lu}", name, size);
    round_trip_us(socket, &call, -1);
}

static void time_runs(int socket, long program)
{
    struct call call;
    CLEANUP(close) int echo = start_echo();

    compose(&call, "Run", "\"program\":%ld,%s", program, dispatches(1, "in"));
    compare_round_trips(
        (struct trip[]){{"round_trip_us", socket, &call}, {"echo_us", echo, &call}});
    report("flushed_per_s", calls_per_second(socket, &call, STREAMED_DISPATCHES, RUN_WINDOW));

    compose(&call, "Run", "\"program\":%ld,%s", program, dispatches(LONG_RUN, "in"));
    report("pipelined_per_s",
           LONG_RUN *
               calls_per_second(socket, &call, STREAMED_DISPATCHES / LONG_RUN, LONG_RUN_WINDOW));
}

static void time_replays(int socket, long program)
{
    struct call call;

    compose(&call, "Prepare", "\"program\":%ld,%s", program, dispatches(LONG_RUN, "in"));
    round_trip_us(socket, &call, -1);
    compose(&call, "Replay", "\"prepared\":%ld", reply_number("\"prepared\":"));
    report("replayed_per_s", LONG_RUN * calls_per_second(socket, &call, REPLAYS, LONG_RUN_WINDOW));
}

/* Makes a shared buffer, and a call that runs on it. */
static void share(int socket, long program, const char *name, uint64_t size, struct call *run)
{
    CLEANUP(close) int fd = memfd_create(name, MFD_ALLOW_SEALING);

    if (ftruncate(fd, (off_t)size) < 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) < 0)
        err(EXIT_FAILURE, "cannot make a memfd");
    compose(run, "CreateBuffer", "\"buffer\":{\"name\":\"%s\",\"shared\":true,\"data\":{\"fd\":0}}",
            name);
    round_trip_us(socket, run, fd);
    compose(run, "Run", "\"program\":%ld,%s", program, dispatches(1, name));
}

static void time_shared_buffers(int socket, long program)
{
    struct call small, large;

    share(socket, program, "small", 4 * KIB, &small);
    share(socket, program, "large", 1 * GIB, &large);
    compare_round_trips(
        (struct trip[]){{"shared_4_kib_us", socket, &small}, {"shared_1_gib_us", socket, &large}});
}

static double plain_transfer_us(int fd, void *memory, bool to_file)
{
    double start = now_us();

    if ((to_file ? pwrite(fd, memory, COPY_BYTES, 0) : pread(fd, memory, COPY_BYTES, 0)) !=
        COPY_BYTES)
        err(EXIT_FAILURE, "cannot copy");
    return now_us() - start;
}

/* The file is in the page cache, and the memory on both sides has been touched. */
static void time_copies(int socket)
{
    static const char *const figures[] = {"plain_write_mib_per_s", "plain_read_mib_per_s",
                                          "copy_in_mib_per_s", "copy_out_mib_per_s"};
    CLEANUP(free) void *memory = calloc(1, COPY_BYTES);
    FILE *file = tmpfile();
    double samples[ARRAY_SIZE(figures)][COPIES];
    struct call in, out;

    if (!memory || !file)
        err(EXIT_FAILURE, "cannot make a file to copy");
    create_buffer(socket, "copied", COPY_BYTES);
    compose(&in, "WriteBuffer", "\"name\":\"copied\",\"data\":{\"fd\":0}");
    compose(&out, "ReadBuffer", "\"name\":\"copied\",\"fd\":0");
    for (int i = 0; i < COPIES; i++) {
        samples[0][i] = plain_transfer_us(fileno(file), memory, true);
        samples[1][i] = plain_transfer_us(fileno(file), memory, false);
        samples[2][i] = round_trip_us(socket, &in, fileno(file));
        samples[3][i] = round_trip_us(socket, &out, fileno(file));
    }
    for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
        report(figures[i], (double)COPY_BYTES / MIB * 1e6 / median(samples[i], COPIES));
    fclose(file);
}

static void run_whole_job(int socket, const char *zebin)
{
    struct call call;

    compose(&call, "Run",
            "%s,\"buffers\":[{\"name\":\"in\",\"size\":%d},{\"name\":\"out\",\"size\":%d}],%s",
            inline_zebin(zebin), BUFFER_BYTES, BUFFER_BYTES, dispatches(1, "in"));
    round_trip_us(socket, &call, -1);
}

int main(int argc, char **argv)
{
    struct call call;

    if (argc != 4)
        errx(2, "usage: overhead-json first|warm ZEBIN SOCKET");
    if (!strcmp(argv[1], "first")) {
        run_whole_job(connect_to(argv[3]), argv[2]);
        return signal_first_result();
    }
    report("first_result_ms", time_first_result());

    int socket = connect_to(argv[3]);
    round_trip_us(socket, compose(&call, "Load", "%s", inline_zebin(argv[2])), -1);
    if (strstr(reply, "\"soft-"))
        errx(EXIT_FAILURE, "the zebin was not loaded on the null device: %s", reply);

    long program = reply_number("\"program\":");
    create_buffer(socket, "in", BUFFER_BYTES);
    create_buffer(socket, "out", BUFFER_BYTES);
    time_runs(socket, program);
    time_replays(socket, program);
    time_shared_buffers(socket, program);
    time_copies(socket);
    return EXIT_SUCCESS;
}
