/* zebinctl's commands. Each reads `options`, and returns only if it succeeds. */
#pragma once

void command_run(void);
void command_exec(void);
void command_explain(void);
void command_compile(void);
void command_inspect(void);
void command_devices(void);
void command_selftest(void);
void command_status(void);
void command_kill(void);
