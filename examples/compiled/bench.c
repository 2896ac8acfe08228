/* Multiplies random matrices of each size given, and exits 1 unless every product is right. */
#include <stdio.h>
#include <stdlib.h>

#include "matmul.h"

static double *zeros(size_t count) {
    double *values = calloc(count, sizeof *values);
    if (!values) {
        perror("bench");
        exit(1);
    }
    return values;
}

/* Small whole numbers keep every sum exact, in whatever order it is added. */
static double *random_values(size_t count) {
    double *values = zeros(count);
    for (size_t i = 0; i < count; i++) values[i] = 1 + rand() % 16;
    return values;
}

static double *times_vector(size_t n, const double *matrix, const double *vector) {
    double *product = zeros(n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) product[i] += matrix[i * n + j] * vector[j];
    return product;
}

/* Freivalds' test, c v = a (b v), is cheap enough to check the timed product itself. */
static int is_right(size_t n) {
    double *a = random_values(n * n), *b = random_values(n * n), *c = zeros(n * n), *v = random_values(n);
    double *bv = times_vector(n, b, v), *wanted = times_vector(n, a, bv);
    matmul(n, a, b, c);
    double *found = times_vector(n, c, v);
    int right = 1;
    for (size_t i = 0; i < n; i++) right &= found[i] == wanted[i];
    free(a), free(b), free(c), free(v), free(bv), free(wanted), free(found);
    return right;
}

int main(int argc, char **argv) {
    const char *seed = getenv("RAMET_SEED");
    srand(seed ? (unsigned)strtoul(seed, NULL, 10) : 1);
    for (int i = 1; i < argc; i++) {
        if (!is_right(strtoul(argv[i], NULL, 10))) {
            fprintf(stderr, "the product is wrong for size %s\n", argv[i]);
            return 1;
        }
    }
    return 0;
}
