#include "zebinctl/interrupt.h"
#include "zebinctl/options.h"
#include "zebinctl/report.h"

struct arena process_arena;

int main(int argc, char **argv)
{
    interrupt_set_up();
    options_parse(argc, argv);
    options.execute();
    flush_output();
    return EXIT_SUCCESS;
}
