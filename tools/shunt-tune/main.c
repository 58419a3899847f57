// shunt-tune: times the candidates of programs on a GPU, and keeps tuning files.
#include <stdlib.h>
#include <string.h>

#include "common/files.h"
#include "common/tool.h"
#include "support/numbers.h"

enum { BUDGET, SEARCH, SHARD, JOBS, TIMEOUT, TURNS, SETTING_COUNT };
static const char *const setting_names[SETTING_COUNT] = {"budget", "search",  "shard",
                                                         "jobs",   "timeout", "turns"};

typedef struct Command {
  Arguments arguments;
  Words files;
  const char *path, *device_name, *settings[SETTING_COUNT];
  bool merge, list, drop_stale, quiet;
  shunt_tuner_t tuner;
} Command;

// Locations and drivers' messages may hold anything, and none of it may steer a terminal.
static void print_event(void *context, shunt_tuner_event_t event, const char *text) {
  const Command *command = context;
  if (command->quiet && event == SHUNT_TUNER_CANDIDATE)
    return;
  fputs(event == SHUNT_TUNER_NOTE     ? "shunt-tune: "
        : event == SHUNT_TUNER_CHOICE ? "  takes "
                                      : "",
        stdout);
  for (; *text; text++)
    putchar((unsigned char)*text < ' ' ? ' ' : *text);
  putchar('\n');
  fflush(stdout);
}

static shunt_status_t open_cuda(void *context, shunt_device_t *out_device) {
  (void)context;
  return shunt_device_create_cuda(0, out_device);
}

static shunt_status_t open_hip(void *context, shunt_device_t *out_device) {
  (void)context;
  return shunt_device_create_hip(0, out_device);
}

static shunt_status_t tune(const Command *command) {
  static shunt_device_opener_fn *const openers[] = {
      [DEVICE_AUTO] = NULL, [DEVICE_CUDA] = open_cuda, [DEVICE_HIP] = open_hip};
  DeviceChoice choice;
  TRY(tool_choose_device(command->device_name, &choice));
  if (choice == DEVICE_EMULATOR)
    return FAILURE(UNSUPPORTED, "tuning needs a GPU: the emulator models results, not time");
  return shunt_tuner_run(command->tuner, command->path, openers[choice], NULL);
}

static shunt_status_t list(const Command *command) {
  char *text;
  TRY(shunt_tuner_list(command->tuner, command->path, &text));
  shunt_status_t status = output_write(NULL, text, strlen(text));
  free(text);
  return status;
}

static shunt_status_t add_program(const Command *command, const char *path) {
  InputFile file;
  TRY(input_read(path, &file));
  shunt_status_t status = shunt_tuner_add_program(command->tuner, file.name, file.bytes, file.size);
  free(file.bytes);
  return status;
}

static shunt_status_t execute(Command *command) {
  const Words *files = &command->files;
  if (command->merge + command->list + command->drop_stale > 1)
    return FAILURE(USAGE, "give only one of --merge, --list and --drop-stale");
  if (!command->path)
    return FAILURE(USAGE, "name the tuning file with --tuning=FILE");
  TRY(shunt_tuner_create(command->arguments.options, &command->tuner));
  shunt_tuner_observe(command->tuner, print_event, command);
  for (int i = 0; i < SETTING_COUNT; i++)
    if (command->settings[i])
      TRY(shunt_tuner_set(command->tuner, setting_names[i], command->settings[i]));
  if (command->merge)
    return shunt_tuner_merge(command->tuner, command->path, files->count, files->items, false);
  for (int i = 0; i < files->count; i++)
    TRY(add_program(command, files->items[i]));
  if (command->drop_stale)
    return shunt_tuner_merge(command->tuner, command->path, 0, NULL, true);
  return command->list ? list(command) : tune(command);
}

int main(int argc, char **argv) {
  Command command = {.device_name = "auto"};
  const char **settings = command.settings;
  const Flag flags[] = {
      {"tuning", "FILE", "The tuning file. What it has already is not timed again",
       .value = &command.path},
      {"o", "FILE", "The same as --tuning", .value = &command.path},
      {"budget", "SECONDS", "For each problem; 5 by default, and 0 for no limit",
       .value = &settings[BUDGET]},
      {"search", "KIND", "near (the promising ones, then neighbours), or listed (the plan's)",
       .value = &settings[SEARCH]},
      {"shard", "I/N", "Tune only the Ith of N shares of the problems", .value = &settings[SHARD]},
      {"jobs", "N", "Compile this many candidates at once", .value = &settings[JOBS]},
      {"timeout", "SECONDS", "A candidate that is this late has hung; 10 by default",
       .value = &settings[TIMEOUT]},
      {"turns", "FILE", "Take turns on the GPU with the other tuners that name this lock file",
       .value = &settings[TURNS]},
      {"device", "NAME", "auto (the first GPU), cuda or hip", .value = &command.device_name},
      {"quiet", .help = "Print no line for each candidate", .is_set = &command.quiet},
      {"merge", .help = "Add the named tuning files to the one, sorted and without repeats",
       .is_set = &command.merge},
      {"list", .help = "Print the records; with programs, also which are chosen or stale",
       .is_set = &command.list},
      {"drop-stale", .help = "Remove the records of the programs' kernels that have changed",
       .is_set = &command.drop_stale},
  };
  const Tool tool = {
      .name = "shunt-tune",
      .usage = "PROGRAM... --tuning=FILE [options]\n"
               "       shunt-tune --merge TUNING_FILE... --tuning=FILE\n"
               "       shunt-tune --list [PROGRAM...] --tuning=FILE\n"
               "       shunt-tune --drop-stale PROGRAM... --tuning=FILE\n\n"
               "Checks and times the candidates of each distinct problem on a GPU. shunt-opt and\n"
               "shunt-run then plan by those times on any machine, given --tuning=FILE.",
      .epilogue = "Exit status: 0 on success, 1 for bad input or a problem left untuned, 2 for "
                  "wrong usage.",
      .flags = flags,
      .flag_count = COUNT_OF(flags),
      .files = &command.files,
  };
  shunt_status_t status = tool_parse_flags(&tool, argc, argv, &command.arguments);
  if (!status && !command.arguments.answered)
    status = execute(&command);
  shunt_tuner_destroy(command.tuner);
  shunt_options_destroy(command.arguments.options);
  free((void *)command.files.items);
  return tool_report(tool.name, status);
}
