// Comparing the names of GPUs as people, drivers and cloud vendors write them.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Case and separators do not count.
bool names_equal(const char *left, const char *right);

// Whether `name` is the product's, but for its maker and for words on its package and memory that
// hold for that product: "NVIDIA A100-SXM4-80GB" is "a100", and "A100-SXM4-40GB" is not.
bool names_mean_product(const char *name, const char *product);

// The name in lower case, without separators, its maker or the words that hold for `product`.
// False if it does not fit.
bool names_reduce(const char *name, const char *product, char *out_text, size_t size);
