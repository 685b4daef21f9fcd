#include "zebinctl/session.h"

#include <string.h>

#include "base/text.h"
#include "libzebind/description.h"
#include "zebinctl/options.h"
#include "zebinctl/private_daemon.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"

#define DEFAULT_ADMIN_SOCKET "/run/zebind-admin/io.zebind.admin"

static struct zebind *connection;

static void session_close(void)
{
    zebind_free(TAKE_POINTER(connection));
}

void session_check(const struct zebind *zebind, int status)
{
    if (status < 0)
        die(exit_code_by_name(zebind_status_name(status)), "%s", zebind_error_message(zebind));
}

static struct zebind *connect_to(const char *path, const char *advice)
{
    connection = zebind_new(path);
    if (zebind_connect(connection))
        die(EXIT_CONNECTION, "%s; %s", zebind_error_message(connection), advice);
    return connection;
}

struct zebind *session_open(void)
{
    if (connection)
        return connection;
    if (options.private_daemon)
        connection = private_daemon_connect();
    else
        connect_to(options.socket, "start zebind, or give --private to have one started");
    atexit(session_close);
    return connection;
}

struct zebind *session_reopen(void)
{
    session_close();
    return session_open();
}

struct zebind *session_open_admin(void)
{
    const char *from_environment = getenv("ZEBIND_ADMIN_SOCKET");

    if (options.private_daemon)
        die(EXIT_USAGE, "'%s' is for a running daemon, not for --private", options.command);
    atexit(session_close);
    if (!from_environment || !*from_environment)
        from_environment = DEFAULT_ADMIN_SOCKET;
    return connect_to(options.admin_socket ?: from_environment,
                      "this is the admin socket, which is for root and the daemon's own user");
}

json_t *session_parse_reply(char *text)
{
    json_t *reply = json_loads(text, 0, NULL);

    free(text);
    return reply;
}

json_t *session_call(struct zebind *zebind, const char *method, json_t *parameters)
{
    CLEANUP(free) char *text = json_dumps(parameters, JSON_COMPACT);
    char *reply = NULL;

    json_decref(parameters);
    session_check(zebind, zebind_call(zebind, method, text, NULL, 0, &reply));
    return session_parse_reply(reply);
}

bool device_is_hardware(const struct zebind_device *device)
{
    return strcmp(zebind_device_driver(device), "soft") != 0;
}

static const struct zebind_device *find_device(const struct zebind *zebind, const char *wanted,
                                               struct near_name *search)
{
    const struct zebind_device *device;

    for (size_t i = 0; (device = zebind_device_at(zebind, i)); i++) {
        const char *names[] = {zebind_device_name(device), zebind_device_target(device)};

        for (size_t k = 0; k < ARRAY_SIZE(names); k++) {
            if (strcmp(names[k], wanted) == 0)
                return device;
            near_name_offer(search, names[k]);
        }
    }
    return NULL;
}

const struct zebind_device *session_choose_device(struct zebind *zebind, const char *wanted)
{
    struct near_name search = {.given = wanted ?: ""};

    session_check(zebind, zebind_list_devices(zebind));
    const struct zebind_device *device = zebind_device_at(zebind, 0);
    if (!device)
        die(EXIT_NO_SUCH_DEVICE, "the daemon has no devices; its log says why");
    if (wanted)
        device = find_device(zebind, wanted, &search);
    else if (!device_is_hardware(device))
        device = find_device(zebind, DEFAULT_SOFTWARE_TARGET, &search) ?: device;

    if (!device)
        die(EXIT_NO_SUCH_DEVICE, "no device is named '%s'%s", wanted,
            did_you_mean(&search, "'%s'", "; see 'zebinctl devices'"));
    if (options.require_hardware && !device_is_hardware(device))
        die(EXIT_NO_SUCH_DEVICE, "--require-hardware was given, but %s",
            wanted ? arena_printf(&process_arena, "%s is software", zebind_device_name(device))
                   : "the daemon has no Intel GPU");
    return device;
}
