#define NAMED 50000
