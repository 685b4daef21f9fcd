#define QUOTE(text) #text
#define PATH(text) QUOTE(text)

#include "beside.h"
#include <outer.h>
#include "spaced.h"
#include PATH(FOLDER/named.h)
#include "plain/inner/../inner/nested.h"
#if __has_include("absent.h")
#error
#endif

kernel void add_up(global uint *sum)
{
    *sum = BESIDE + OUTER + nested + SPACED + NAMED;
}
