/* The command line, once parsed. */
#pragma once

#include "base/macro.h"

struct options {
    bool json;
    bool quiet;
    bool private_daemon;
    bool require_hardware;
    bool prometheus;
    bool check, profile;
    bool disassemble;
    const char *socket;
    const char *admin_socket;
    const char *device;
    const char *timeout;

    /* For running one kernel with no job file. */
    const char *kernel;
    const char *global;
    const char *local;

    /* For compiling. */
    const char *compiler_options;
    const char *constants;
    const char *output;

    const char *command;
    char **operands;
    size_t operand_count;
};

extern struct options options;
