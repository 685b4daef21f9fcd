/* SPDX-License-Identifier: MIT */
/* The tables of commands and options. Only main() is above this. */
#pragma once

typedef void command_function(void);

/* Fills in `options`, and returns the command. Handles --help and --version; dies on a mistake. */
command_function *command_line_parse(int argc, char **argv);
