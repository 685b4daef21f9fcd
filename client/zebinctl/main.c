#include "base/standard_fds.h"
#include "zebinctl/command_line.h"
#include "zebinctl/interrupt.h"
#include "zebinctl/report.h"

int main(int argc, char **argv)
{
    standard_fds_reserve();
    interrupt_set_up();

    command_function *execute = command_line_parse(argc, argv);
    execute();
    flush_output();
    return EXIT_SUCCESS;
}
