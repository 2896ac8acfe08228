#include "matmul.h"

/* The product is worked out one tile at a time. Which shape suits the caches depends on the machine. */
#define TILE_ROWS 512    // ramet: tune 1..512 log
#define TILE_COLUMNS 512 // ramet: tune 1..512 log
#define TILE_DEPTH 512   // ramet: tune 1..512 log

static size_t end_of(size_t start, size_t tile, size_t n) { return start + tile < n ? start + tile : n; }

static void add_tile(size_t n, const double *a, const double *b, double *c, size_t row, size_t column, size_t depth) {
    for (size_t i = row; i < end_of(row, TILE_ROWS, n); i++)
        for (size_t j = column; j < end_of(column, TILE_COLUMNS, n); j++)
            for (size_t k = depth; k < end_of(depth, TILE_DEPTH, n); k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

void matmul(size_t n, const double *a, const double *b, double *c) {
    for (size_t row = 0; row < n; row += TILE_ROWS)
        for (size_t column = 0; column < n; column += TILE_COLUMNS)
            for (size_t depth = 0; depth < n; depth += TILE_DEPTH)
                add_tile(n, a, b, c, row, column, depth);
}
