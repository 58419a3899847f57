#include "support/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "support/numbers.h"

enum { LONGEST_WORD = 63, LONGEST_LIST = 511 };

static bool same_letter(char left, char right) {
  return tolower((unsigned char)left) == tolower((unsigned char)right);
}

// Swapping two neighbours counts as one edit, so three rows of the table are kept.
static int edit_distance(const char *left, const char *right) {
  int length = (int)strlen(right), rows[3][LONGEST_WORD + 1];
  for (int j = 0; j <= length; j++)
    rows[0][j] = j;
  for (int i = 0; left[i]; i++) {
    const int *above = rows[i % 3], *two_above = rows[(i + 2) % 3];
    int *row = rows[(i + 1) % 3];
    row[0] = i + 1;
    for (int j = 1; j <= length; j++) {
      int replaced = above[j - 1] + !same_letter(left[i], right[j - 1]);
      row[j] = (int)min64(replaced, 1 + min64(above[j], row[j - 1]));
      if (i && j > 1 && same_letter(left[i], right[j - 2]) &&
          same_letter(left[i - 1], right[j - 1]))
        row[j] = (int)min64(row[j], 1 + two_above[j - 2]);
    }
  }
  return rows[strlen(left) % 3][length];
}

static bool completes(const char *known, const char *typed) {
  return strncasecmp(known, typed, strlen(typed)) == 0;
}

void suggestion_offer(Suggestion *suggestion, const char *known) {
  if (strlen(known) > LONGEST_WORD)
    return;
  int distance = edit_distance(suggestion->typed, known);
  bool is_nearer = !suggestion->best || distance < suggestion->distance ||
                   (distance == suggestion->distance && completes(known, suggestion->typed) &&
                    !completes(suggestion->best, suggestion->typed));
  if (is_nearer && distance <= 1 + (int)strlen(known) / 4) {
    suggestion->best = known;
    suggestion->distance = distance;
  }
}

bool words_include(const char *words, const char *word) {
  while (*words) {
    size_t length = strcspn(words, " ");
    if (length == strlen(word) && strncmp(words, word, length) == 0)
      return true;
    words += length + strspn(words + length, " ");
  }
  return false;
}

shunt_status_t words_choose(const char *const *known, const char *what, const char *typed,
                            int *out_index) {
  char list[LONGEST_LIST + 1] = "";
  Suggestion nearest = {.typed = typed};
  for (int i = 0; known[i]; i++) {
    if (strcasecmp(known[i], typed) == 0) {
      *out_index = i;
      return NULL;
    }
    size_t length = strlen(list);
    const char *separator = i == 0 ? "" : known[i + 1] ? ", " : " or ";
    snprintf(list + length, sizeof list - length, "%s%s", separator, known[i]);
    suggestion_offer(&nearest, known[i]);
  }
  if (nearest.best)
    return FAILURE(USAGE, "unknown %s '%s' (did you mean '%s'?); expected %s", what, typed,
                   nearest.best, list);
  return FAILURE(USAGE, "unknown %s '%s'; expected %s", what, typed, list);
}
