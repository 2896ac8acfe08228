CFLAGS = -O2 -std=c11 -Wall

bench: bench.c matmul.c matmul.h
	$(CC) $(CFLAGS) -o $@ bench.c matmul.c
