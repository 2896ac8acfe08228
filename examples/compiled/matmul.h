#include <stddef.h>

/* c = a * b, for n-by-n matrices stored row by row. c starts as zeros. */
void matmul(size_t n, const double *a, const double *b, double *c);
