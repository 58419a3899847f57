#include "target/names.h"

#include <ctype.h>
#include <string.h>

#include "support/numbers.h"
#include "support/spelling.h"

enum { LONGEST_NAME = 63 };

static const char separators[] = "_- \t";
static const char makers[] = "nvidia tesla geforce amd instinct radeon";

// No word here may name a variant with other compute units or another L2 cache.
static const struct {
  const char *product, *words;
} details[] = {
    {"v100", "sxm sxm2 sxm3 pcie 16gb 32gb"},
    {"t4", "pcie 16gb"},
    {"a100", "sxm sxm4 pcie 80gb 80g"},
    {"a100-40gb", "sxm sxm4 pcie"},
    {"a30", "pcie 24gb"},
    {"a10", "pcie 24gb"},
    {"a10g", "24gb"},
    {"a40", "pcie 48gb"},
    {"rtxa6000", "48gb"},
    {"rtx3090", "24gb"},
    {"l40s", "pcie 48gb"},
    {"l4", "pcie 24gb"},
    {"l40", "pcie 48gb"},
    {"rtx4090", "24gb"},
    {"h100", "sxm sxm5 80gb 80g hbm3 mega"},
    {"h200", "sxm sxm5 141gb hbm3e"},
    {"h100-pcie", "80gb 80g"},
    {"h100-nvl", "94gb"},
    {"h200-nvl", "141gb"},
    {"gh200", "96gb 120gb 480gb hbm3"},
    {"h20", "96gb"},
    {"b200", "sxm sxm6 180gb 192gb"},
    {"b300", "sxm sxm6"},
    {"rtx5090", "32gb"},
    {"rtx5080", "16gb"},
    {"mi210", "pcie 64gb"},
    {"mi250x", "oam"},
    {"mi300x", "oam 192gb"},
    {"mi300a", "apu 128gb"},
    {"mi325x", "oam 256gb"},
    {"mi355x", "oam 288gb"},
    {"mi350x", "oam 288gb"},
};

bool names_equal(const char *left, const char *right) {
  for (;; left++, right++) {
    left += strspn(left, separators);
    right += strspn(right, separators);
    if (tolower((unsigned char)*left) != tolower((unsigned char)*right))
      return false;
    if (!*left)
      return true;
  }
}

static const char *details_of(const char *product) {
  for (int i = 0; i < COUNT_OF(details); i++)
    if (strcmp(details[i].product, product) == 0)
      return details[i].words;
  return "";
}

bool names_reduce(const char *name, const char *product, char *out_text, size_t size) {
  const char *ignored = details_of(product);
  size_t kept = 0;
  while (*(name += strspn(name, separators))) {
    size_t length = strcspn(name, separators);
    if (kept + length >= size)
      return false;
    char *word = out_text + kept;
    for (size_t i = 0; i < length; i++)
      word[i] = (char)tolower((unsigned char)*name++);
    word[length] = 0;
    if (!words_include(makers, word) && !words_include(ignored, word))
      kept += length;
  }
  out_text[kept] = 0;
  return true;
}

bool names_mean_product(const char *name, const char *product) {
  char reduced[LONGEST_NAME + 1];
  return names_reduce(name, product, reduced, sizeof reduced) && names_equal(reduced, product);
}
