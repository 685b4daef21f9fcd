/* disassemble ISA <CODE: prints a line for each instruction, or for the error in its place. ISA is
 * the number of an enum hw_isa. */
#include <stdio.h>

#include "base/alloc.h"
#include "soft/isa/instruction.h"

#define MAX_CODE_BYTES (64 * MIB)

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;

    enum hw_isa isa = strtoul(argv[1], NULL, 10);
    CLEANUP(free) uint8_t *code = xcalloc(MAX_CODE_BYTES, 1);
    size_t size = fread(code, 1, MAX_CODE_BYTES, stdin);
    struct isa_instruction instruction;

    for (size_t offset = 0; offset < size; offset += instruction.size_bytes) {
        char text[ISA_TEXT_BYTES];
        struct error error;

        if (isa_decode(isa, code + offset, size - offset, &instruction, &error)) {
            isa_format(&instruction, text);
            puts(text);
        } else {
            printf("error: %s\n", error.message);
        }
    }
    return EXIT_SUCCESS;
}
