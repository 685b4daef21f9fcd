#include "zebinctl/command_line.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "zebinctl/commands/commands.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"

/* What a command takes, besides the options that all do. */
enum scope {
    SCOPE_ALL = 1 << 0,
    SCOPE_DEVICE = 1 << 1,
    SCOPE_JOB = 1 << 2,
    SCOPE_ADMIN = 1 << 3,
    SCOPE_STATUS = 1 << 4,
    SCOPE_RUN = 1 << 5,
    SCOPE_INSPECT = 1 << 6,
    SCOPE_SOURCE = 1 << 7,
    SCOPE_COMPILE = 1 << 8,
};

static const struct command {
    const char *name;
    command_function *execute;
    unsigned scopes;
    size_t least_operands, most_operands;
    const char *operands;
    const char *help;
} commands[] = {
    {"exec", command_exec, SCOPE_DEVICE, 1, SIZE_MAX, "-- PROGRAM...",
     "Run a program with zebind as its OpenCL platform"},
    {"run", command_run, SCOPE_RUN | SCOPE_DEVICE | SCOPE_JOB | SCOPE_SOURCE, 1, SIZE_MAX, "JOB",
     "Run a job file, or one kernel (see below)"},
    {"explain", command_explain, SCOPE_DEVICE | SCOPE_JOB | SCOPE_SOURCE, 1, SIZE_MAX, "JOB",
     "Show the commands and state that a job would submit"},
    {"compile", command_compile, SCOPE_DEVICE | SCOPE_SOURCE | SCOPE_COMPILE, 1, SIZE_MAX,
     "SOURCE...", "Make a zebin, or an archive for several devices"},
    {"inspect", command_inspect, SCOPE_INSPECT, 1, 2, "ZEBIN [KERNEL]",
     "Describe a zebin; needs no daemon"},
    {"devices", command_devices, SCOPE_DEVICE, 0, 0, "", "List devices, best first"},
    {"selftest", command_selftest, SCOPE_DEVICE, 0, 0, "", "Check a device with built-in kernels"},
    {"status", command_status, SCOPE_ADMIN | SCOPE_STATUS, 0, 0, "",
     "Show devices, tenants and connections"},
    {"kill", command_kill, SCOPE_ADMIN, 1, 4, "ID|KEY=VALUE...",
     "End connections, by id, uid=, pid= or socket="},
};

static bool wants_help, wants_version;

static const struct option {
    const char *name;
    char letter;
    enum scope scope;
    bool *flag;
    const char **value;
    const char *value_name;
    const char *help;
} option_table[] = {
    {"help", 'h', SCOPE_ALL, &wants_help, .help = "Show this help"},
    {"version", 0, SCOPE_ALL, &wants_version, .help = "Show the version"},
    {"json", 'j', SCOPE_ALL, &options.json, .help = "Write the result, or the error, as JSON"},
    {"quiet", 'q', SCOPE_ALL, &options.quiet, .help = "Leave out hints, progress and the summary"},
    {"socket", 0, SCOPE_ALL, NULL, &options.socket, "PATH",
     "The daemon's socket; else $ZEBIND_SOCKET"},
    {"private", 0, SCOPE_ALL, &options.private_daemon, .help = "Start a daemon for this command"},
    {"device", 'd', SCOPE_DEVICE, NULL, &options.device, "NAME",
     "A device's name or target; run compares several"},
    {"require-hardware", 0, SCOPE_DEVICE, &options.require_hardware,
     .help = "Refuse to use the software GPU"},
    {"timeout", 't', SCOPE_JOB, NULL, &options.timeout, "TIME",
     "Give up after 10s, 200ms, 2min..."},
    {"check", 0, SCOPE_RUN, &options.check, .help = "Find the kernels' bugs, on the software GPU"},
    {"profile", 0, SCOPE_RUN, &options.profile,
     .help = "Count what the kernels do, by source line"},
    {"disassemble", 0, SCOPE_INSPECT, &options.disassemble, .help = "Have inspect show the code"},
    {"kernel", 'k', SCOPE_JOB, NULL, &options.kernel, "NAME",
     "The kernel, if the file has several"},
    {"global", 'g', SCOPE_JOB, NULL, &options.global, "SIZE", "Work items: 1024, or 640x480"},
    {"local", 'l', SCOPE_JOB, NULL, &options.local, "SIZE", "Work items in a group"},
    {"options", 0, SCOPE_SOURCE, NULL, &options.compiler_options, "TEXT",
     "Options for the compiler"},
    {"constants", 0, SCOPE_SOURCE, NULL, &options.constants, "MAP",
     "For SPIR-V, by id: '{1: 64, 2: {float: 0.5}}'"},
    {"output", 'o', SCOPE_COMPILE, NULL, &options.output, "FILE",
     "Where compile writes; else NAME.zebin"},
    {"admin-socket", 0, SCOPE_ADMIN, NULL, &options.admin_socket, "PATH",
     "For status and kill; else $ZEBIND_ADMIN_SOCKET"},
    {"prometheus", 0, SCOPE_STATUS, &options.prometheus, .help = "Write status as Prometheus text"},
};

static noreturn void show_help(void)
{
    puts("Usage: zebinctl [OPTION...] COMMAND\n\n"
         "Run compute kernels on Intel GPUs, through zebind.\n\nCommands:");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        printf("  %-26s%s\n",
               arena_printf(&process_arena, "%s %s", commands[i].name, commands[i].operands),
               commands[i].help);
    puts("\nOptions:");
    for (const struct option *option = option_table;
         option < option_table + ARRAY_SIZE(option_table); option++)
        printf("  %-3s%-23s%s\n", option->letter ? (char[]){'-', option->letter, '\0'} : "",
               arena_printf(&process_arena, "--%s %s", option->name, option->value_name ?: ""),
               option->help);
    puts("\nOne kernel needs no job file:\n"
         "  zebinctl run square.cl --global 4 1,2,3,4.5 '{count: 4}' 4\n\n"
         "See zebinctl(1) for job files and exit codes.");
    flush_output();
    exit(EXIT_SUCCESS);
}

static noreturn void show_version(void)
{
    printf(options.json ? "{\"version\": \"%s\"}\n" : "zebinctl %s\n", ZEBIND_VERSION);
    flush_output();
    exit(EXIT_SUCCESS);
}

#define SEE_HELP "; see 'zebinctl --help'"

static const struct option *find_option(const char *word)
{
    bool is_long = word[1] == '-';
    const char *name = arena_strndup(&process_arena, word + 2, strcspn(word + 2, "="));
    struct near_name search = {.given = name};

    for (size_t i = 0; i < ARRAY_SIZE(option_table); i++) {
        const struct option *option = &option_table[i];

        if (is_long ? strcmp(option->name, name) == 0 : option->letter == word[1])
            return option;
        near_name_offer(&search, option->name);
    }
    die(EXIT_USAGE, "there is no option '%s'%s", word,
        is_long ? did_you_mean(&search, "'--%s'", SEE_HELP) : SEE_HELP);
}

/* Unlike getopt, this leaves negative numbers to be a kernel's arguments. */
static bool is_option(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1])) &&
           strncmp(word, "-inf", strlen("-inf")) != 0;
}

/* Leaves `*words` at the last word that it took. */
static const struct option *take_option(char ***words)
{
    const char *word = **words;
    const struct option *option = find_option(word);
    const char *equals = strchr(word, '=');
    const char *attached = word[1] == '-' ? (equals ? equals + 1 : NULL)
                           : word[2]      ? word + 2
                                          : NULL;

    if (option->flag && attached)
        die(EXIT_USAGE, "--%s takes no value", option->name);
    if (option->flag)
        *option->flag = true;
    else if (!(*option->value = attached ?: *++*words))
        die(EXIT_USAGE, "--%s needs a %s", option->name, option->value_name);
    return option;
}

static const struct command *find_command(const char *name)
{
    struct near_name search = {.given = name};

    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
        near_name_offer(&search, commands[i].name);
    }
    die(EXIT_USAGE, "there is no command '%s'%s", name, did_you_mean(&search, "'%s'", SEE_HELP));
}

command_function *command_line_parse(int argc, char **argv)
{
    bool given[ARRAY_SIZE(option_table)] = {0}, options_ended = false;

    /* First, so that even a mistake in an earlier option is reported as JSON. */
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        options.json |= strcmp(argv[i], "--json") == 0;
    options.operands = ARENA_NEW(&process_arena, char *, argc);
    for (char **word = argv + 1; word < argv + argc; word++) {
        if (!options_ended && strcmp(*word, "--") == 0)
            options_ended = true;
        else if (!options_ended && is_option(*word))
            given[take_option(&word) - option_table] = true;
        else if (!options.command)
            options.command = *word;
        else
            options.operands[options.operand_count++] = *word;
        /* The words after a program are its own. */
        options_ended |= options.operand_count && strcmp(options.command, "exec") == 0;
    }
    if (wants_help || (options.command && strcmp(options.command, "help") == 0))
        show_help();
    if (wants_version)
        show_version();
    if (!options.command)
        die(EXIT_USAGE, "give a command; see 'zebinctl --help'");

    const struct command *command = find_command(options.command);
    for (size_t i = 0; i < ARRAY_SIZE(option_table); i++)
        if (given[i] && !(option_table[i].scope & (command->scopes | SCOPE_ALL)))
            die(EXIT_USAGE, "--%s does not go with '%s'", option_table[i].name, command->name);
    if (options.private_daemon && options.socket)
        die(EXIT_USAGE, "give --private or --socket, not both");
    if (options.operand_count < command->least_operands ||
        options.operand_count > command->most_operands)
        die(EXIT_USAGE, "usage: zebinctl %s %s", command->name, command->operands);
    return command->execute;
}
