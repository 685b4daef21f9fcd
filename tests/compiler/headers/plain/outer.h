#include "inner/nested.h"
#define OUTER 20
