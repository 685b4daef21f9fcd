#define SPACED 4000
