// Reading a command line, and describing it for --help.
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/tool.h"
#include "support/numbers.h"
#include "support/spelling.h"

enum { MAX_FLAGS = 48, MAX_NAME = 96, HELP_COLUMN = 32, POSITIONAL = 1 };

static const Flag planning_flags[] = {
    {.name = "target", "NAME", "A generation (sm_90), a product (h100), or native"},
    {.name = "route", "ROUTE", "auto, or take tiled, library or loop wherever it is legal"},
    {.name = "rules", "FILE", "Pin routes and configs, and restrict candidates, by these rules"},
    {.name = "tuning", "FILE", "Use the measured choices in this file, which shunt-tune writes"},
    {.name = "determinism",
     "LEVEL",
     "run-to-run, or none to allow results that vary in their bits"},
    {.name = "precision", "LEVEL", "default, or strict to forbid tf32 and fp8's fast accumulation"},
    {.name = "max-blocks", "N", "Launch no more blocks than this; kernels stride over their work"},
    {.name = "launches", "MODE", "serial, or overlapped: a kernel starts while the last one ends"},
    {.name = "shapes", "LIST", "The arguments' shapes where they are dynamic: 8x64,64x40"},
    {.name = "bytecode",
     "MODE",
     "refused, or trusted: read MLIR bytecode, which cannot be checked"},
};

typedef struct Parser {
  const Tool *tool;
  Arguments *arguments;
  Flag flags[MAX_FLAGS];
  bool was_given[MAX_FLAGS];
  struct option options[MAX_FLAGS + 1];
  int count;
} Parser;

static const char *dashes(const char *name) {
  return name[1] ? "--" : "-";
}

static const Flag *find_flag(const Parser *parser, const char *name) {
  for (int i = 0; i < parser->count; i++)
    if (strcmp(parser->flags[i].name, name) == 0)
      return &parser->flags[i];
  return NULL;
}

static void add_flags(Parser *parser, const Flag *flags, int count) {
  for (const Flag *flag = flags; flag < flags + count && parser->count < MAX_FLAGS; flag++) {
    if (find_flag(parser, flag->name))
      continue;
    int has_arg = flag->placeholder ? required_argument : no_argument;
    parser->options[parser->count] = (struct option){.name = flag->name, .has_arg = has_arg};
    parser->flags[parser->count++] = *flag;
  }
}

static void print_flag(const Flag *flag) {
  int width = printf("  %s%s", dashes(flag->name), flag->name);
  if (flag->placeholder)
    width += printf("%c%s", flag->name[1] ? '=' : ' ', flag->placeholder);
  printf("%*s%s\n", (int)max64(HELP_COLUMN - width, 2), "", flag->help);
}

static void print_help(const Parser *parser) {
  const Tool *tool = parser->tool;
  printf("usage: %s %s\n\nOptions:\n", tool->name, tool->usage);
  for (int i = 0; i < parser->count; i++)
    if (parser->flags[i].help)
      print_flag(&parser->flags[i]);
  if (tool->passes) {
    printf("\nPasses:\n");
    for (int i = 0; shunt_pass_name(i); i++)
      print_flag(&(Flag){shunt_pass_name(i), .help = shunt_pass_summary(i)});
  }
  if (tool->epilogue)
    printf("\n%s\n", tool->epilogue);
}

static shunt_status_t append_word(Words *words, const char *word) {
  const char **items =
      (const char **)reallocarray((void *)words->items, words->count + 1, sizeof *items);
  if (!items)
    return FAILURE(OUT_OF_MEMORY, "out of memory");
  items[words->count++] = word;
  words->items = items;
  return NULL;
}

static shunt_status_t take_file(const Parser *parser, const char *path) {
  Arguments *arguments = parser->arguments;
  if (parser->tool->files)
    return append_word(parser->tool->files, path);
  if (arguments->file)
    return FAILURE(USAGE, "expected one program, but got '%s' and '%s'", arguments->file, path);
  arguments->file = path;
  return NULL;
}

static shunt_status_t take_option(Parser *parser, const Flag *flag, const char *value) {
  Arguments *arguments = parser->arguments;
  const char *name = flag->name;
  bool *was_given = &parser->was_given[flag - parser->flags];
  arguments->planning_flag = name;
  if (strcmp(name, "rules") == 0 || strcmp(name, "tuning") == 0) {
    if (*was_given) // The last would win, and the user would take the first for being in force.
      return FAILURE(USAGE, "--%s takes one file, but was given twice", name);
    arguments->has_rules = true;
  }
  *was_given = true;
  return shunt_options_set(arguments->options, name, value);
}

static shunt_status_t take_flag(Parser *parser, const Flag *flag, const char *value) {
  if (flag->values)
    return append_word(flag->values, value);
  if (flag->is_set)
    *flag->is_set = true;
  else if (flag->value)
    *flag->value = value;
  else
    return take_option(parser, flag, value ? value : "true");
  return NULL;
}

static shunt_status_t unknown_flag(const Parser *parser, const char *word, const char *name) {
  Suggestion nearest = {.typed = name};
  for (int i = 0; i < parser->count; i++)
    if (parser->flags[i].help && parser->flags[i].name[1])
      suggestion_offer(&nearest, parser->flags[i].name);
  for (int i = 0; parser->tool->passes && shunt_pass_name(i); i++)
    suggestion_offer(&nearest, shunt_pass_name(i));
  int length = (int)strcspn(word, "=");
  if (nearest.best)
    return FAILURE(USAGE, "unknown flag '%.*s'; did you mean '--%s'?", length, word, nearest.best);
  return FAILURE(USAGE, "unknown flag '%.*s'", length, word);
}

// The name is looked up again because getopt takes abbreviations, which a new flag would break.
static shunt_status_t take_word(Parser *parser, const char *word, bool well_formed) {
  const char *bare = word + strspn(word, "-");
  char name[MAX_NAME];
  snprintf(name, sizeof name, "%.*s", (int)strcspn(bare, "="), bare);

  const Flag *flag = find_flag(parser, name);
  if (!flag && parser->tool->passes && shunt_pass_exists(name))
    return append_word(parser->tool->passes, bare);
  if (!flag || bare - word > 2)
    return unknown_flag(parser, word, name);
  if (!well_formed || (flag->placeholder && !*optarg))
    return FAILURE(USAGE, "%s%s %s", dashes(name), name,
                   flag->placeholder ? "needs a value" : "takes no value");
  return take_flag(parser, flag, flag->placeholder ? optarg : NULL);
}

static shunt_status_t take_words(Parser *parser, int argc, char **argv) {
  for (;;) {
    const char *word = argv[optind];
    int found = getopt_long_only(argc, argv, "-:", parser->options, NULL);
    if (found == -1)
      break;
    TRY(found == POSITIONAL ? take_file(parser, word) : take_word(parser, word, !found));
  }
  while (optind < argc)
    TRY(take_file(parser, argv[optind++]));
  return NULL;
}

shunt_status_t tool_parse_flags(const Tool *tool, int argc, char **argv, Arguments *out_arguments) {
  *out_arguments = (Arguments){0};
  TRY(shunt_options_create(&out_arguments->options));

  bool help = false, version = false;
  const Flag questions[] = {
      {"help", .help = "Print this page", .is_set = &help},
      {"h", .is_set = &help},
      {"version", .help = "Print Shunt's version", .is_set = &version},
  };
  Parser parser = {.tool = tool, .arguments = out_arguments};
  add_flags(&parser, tool->flags, tool->flag_count);
  add_flags(&parser, planning_flags, COUNT_OF(planning_flags));
  add_flags(&parser, questions, COUNT_OF(questions));
  TRY(take_words(&parser, argc, argv));

  if (help)
    print_help(&parser);
  else if (version)
    printf("%s %s\n", tool->name, shunt_version());
  out_arguments->answered = help || version;
  return fflush(stdout) == 0 ? NULL : FAILURE(IO, "cannot write '<stdout>': %s", strerror(errno));
}

shunt_status_t tool_choose_device(const char *name, DeviceChoice *out_choice) {
  static const char *const names[] = {[DEVICE_AUTO] = "auto",
                                      [DEVICE_CUDA] = "cuda",
                                      [DEVICE_HIP] = "hip",
                                      [DEVICE_EMULATOR] = "emulator",
                                      NULL};
  int index = 0;
  TRY(words_choose(names, "device", name, &index));
  *out_choice = index;
  return NULL;
}
