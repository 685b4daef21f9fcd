/* zebind is three programs in one executable.
 *
 * The supervisor is the one that you start. It listens, admits or refuses each connection, and
 * passes the socket to a spare worker, which it has started beforehand from /proc/self/exe.
 *
 * A worker opens the GPUs, confines itself, serves one connection and exits. No two of them share
 * memory or a GPU address space.
 *
 * A compiler runs Intel's ocloc once, for one client. Only workers and compilers read what clients
 * send. */

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/standard_fds.h"
#include "base/text.h"
#include "compiler/main.h"
#include "compiler/survey.h"
#include "proto/control.h"
#include "supervisor/supervisor.h"
#include "supervisor/systemd.h"
#include "worker/main.h"

#define DEFAULT_CONFIG "/etc/zebind.yaml"

static const char help[] =
    "Usage: zebind [OPTION]...\n"
    "Run compute kernels on Intel GPUs, for clients that have only a Unix socket.\n"
    "\n"
    "  --socket PATH           listen here; may be repeated (/run/zebind/io.zebind)\n"
    "  --admin-socket PATH     serve 'zebinctl status' and 'zebinctl kill' here\n"
    "  --config FILE           read settings from FILE (" DEFAULT_CONFIG ")\n"
    "  --check-config          print the settings that would apply, and exit\n"
    "  --soft-devices MODE     offer software devices: auto, on or off\n"
    "  --soft-threads COUNT    threads for each connection's software device\n"
    "  --allow-unpreemptible   offer GPUs on which one client can stall the rest (Gen8)\n"
    "  --log-level LEVEL       error, warning, info or debug (info)\n"
    "  --exit-when-idle        exit when the last connection closes\n"
    "  --no-confinement        for debugging only: do not confine the workers\n"
    "  --version               print the version\n"
    "  --help                  print this text\n"
    "\n"
    "With --socket or --exit-when-idle, no file is read unless --config names it.\n"
    "See zebind(8) and zebind.yaml(5).\n";

enum flag {
    FLAG_SOCKET,
    FLAG_ADMIN_SOCKET,
    FLAG_CONFIG,
    FLAG_CHECK_CONFIG,
    FLAG_SOFT_DEVICES,
    FLAG_SOFT_THREADS,
    FLAG_ALLOW_UNPREEMPTIBLE,
    FLAG_LOG_LEVEL,
    FLAG_EXIT_WHEN_IDLE,
    FLAG_NO_CONFINEMENT,
    FLAG_VERSION,
    FLAG_HELP = 'h',
};

static const struct option flags[] = {
    {"socket", required_argument, NULL, FLAG_SOCKET},
    {"admin-socket", required_argument, NULL, FLAG_ADMIN_SOCKET},
    {"config", required_argument, NULL, FLAG_CONFIG},
    {"check-config", no_argument, NULL, FLAG_CHECK_CONFIG},
    {"soft-devices", required_argument, NULL, FLAG_SOFT_DEVICES},
    {"soft-threads", required_argument, NULL, FLAG_SOFT_THREADS},
    {"allow-unpreemptible", no_argument, NULL, FLAG_ALLOW_UNPREEMPTIBLE},
    {"log-level", required_argument, NULL, FLAG_LOG_LEVEL},
    {"exit-when-idle", no_argument, NULL, FLAG_EXIT_WHEN_IDLE},
    {"no-confinement", no_argument, NULL, FLAG_NO_CONFINEMENT},
    {"version", no_argument, NULL, FLAG_VERSION},
    {"help", no_argument, NULL, FLAG_HELP},
    {0},
};

struct command {
    enum {
        ACTION_SERVE,
        ACTION_CHECK_CONFIG,
        ACTION_VERSION,
        ACTION_HELP,
    } action;
    struct supervisor_options options;
};

#define USAGE_ERROR(...) (log_error(__VA_ARGS__), false)

static void override(struct config_source *source, enum flag flag, const char *key,
                     const char *text)
{
    size_t i = 0;

    while (i < source->override_count && source->overrides[i].flag != flags[flag].name)
        i++;
    source->overrides[i] = (struct config_override){flags[flag].name, key, text};
    source->override_count = MAX(source->override_count, i + 1);
}

static bool take_flag(struct command *command, enum flag flag, const char *value)
{
    struct supervisor_options *options = &command->options;
    enum log_level level;

    switch (flag) {
    case FLAG_SOCKET:
        if (options->socket_count == SUPERVISOR_MAX_SOCKETS)
            return USAGE_ERROR("--socket can be given %d times at most", SUPERVISOR_MAX_SOCKETS);
        options->sockets[options->socket_count++] = value;
        break;
    case FLAG_ADMIN_SOCKET:
        options->admin_socket = value;
        break;
    case FLAG_CONFIG:
        options->config.path = value;
        break;
    case FLAG_CHECK_CONFIG:
        command->action = ACTION_CHECK_CONFIG;
        break;
    case FLAG_SOFT_DEVICES:
        override(&options->config, flag, "soft_devices", value);
        break;
    case FLAG_SOFT_THREADS:
        override(&options->config, flag, "soft_threads", value);
        break;
    case FLAG_ALLOW_UNPREEMPTIBLE:
        override(&options->config, flag, "allow_unpreemptible", "true");
        break;
    case FLAG_LOG_LEVEL:
        if (!log_level_from_name(value, &level))
            return USAGE_ERROR("--log-level is \"%s\", but must be error, warning, info or debug",
                               value);
        log_set_level(level);
        break;
    case FLAG_EXIT_WHEN_IDLE:
        options->exit_when_idle = true;
        break;
    case FLAG_NO_CONFINEMENT:
        options->confine = false;
        break;
    case FLAG_VERSION:
        command->action = ACTION_VERSION;
        break;
    case FLAG_HELP:
        command->action = ACTION_HELP;
        break;
    }
    return true;
}

static bool refuse_option(const char *word)
{
    struct near_name search = {.given = word + strspn(word, "-")};

    for (const struct option *flag = flags; flag->name; flag++)
        near_name_offer(&search, flag->name);
    return USAGE_ERROR("unknown option \"%s\"%s", word,
                       did_you_mean(&search, "--%s", "; try --help"));
}

static bool parse_command(struct command *command, int argc, char **argv)
{
    struct supervisor_options *options = &command->options;

    for (int at = optind, flag; (flag = getopt_long(argc, argv, "+:h", flags, NULL)) >= 0;
         at = optind) {
        if (flag == ':')
            return USAGE_ERROR("%s needs a value", argv[at]);
        if (flag == '?')
            return refuse_option(argv[at]);
        if (!take_flag(command, flag, optarg))
            return false;
    }
    if (optind < argc)
        return USAGE_ERROR("unexpected argument \"%s\"; try --help", argv[optind]);

    if (!options->config.path && options->socket_count == 0 && !options->exit_when_idle) {
        options->config.path = DEFAULT_CONFIG;
        options->config.may_be_missing = true;
    }
    return true;
}

static int finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    log_error("cannot write to standard output: %s", strerror(errno));
    return EXIT_FAILURE;
}

static int check_config(const struct config_source *source)
{
    struct config *config = config_load(source);

    if (!config)
        return EXIT_BAD_CONFIG;
    config_warn(config);
    config_print(config, stdout);
    config_free(config);
    return finish_output();
}

/* This is a variable, so that it reaches the daemon of "zebinctl --private" too. */
static void take_debug_setting(struct supervisor_options *options)
{
    const char *value = getenv("ZEBIND_DEBUG_BATCHES");

    options->debug_batches = value && *value && strcmp(value, "0") != 0;
    if (options->debug_batches)
        log_set_level(LOG_LEVEL_DEBUG);
}

int main(int argc, char **argv)
{
    struct command command = {.options.confine = true};

    if (argc == 1 && strcmp(argv[0], CONTROL_WORKER_NAME) == 0)
        return worker_main();
    if (argc == 1 && strcmp(argv[0], CONTROL_COMPILER_NAME) == 0)
        return compiler_main();
    if (argc == 1 && strcmp(argv[0], CONTROL_SURVEY_NAME) == 0)
        return survey_main();
    standard_fds_reserve();
    systemd_use_journal();
    if (!parse_command(&command, argc, argv))
        return EXIT_BAD_USAGE;

    switch (command.action) {
    case ACTION_SERVE:
        take_debug_setting(&command.options);
        return supervisor_run(&command.options);
    case ACTION_CHECK_CONFIG:
        return check_config(&command.options.config);
    case ACTION_VERSION:
        puts("zebind " ZEBIND_VERSION);
        break;
    case ACTION_HELP:
        fputs(help, stdout);
        break;
    }
    return finish_output();
}
