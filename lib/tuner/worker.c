#include "tuner/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>

#include "policy/candidates.h"
#include "runtime/device.h"
#include "support/clock.h"
#include "tuner/agenda.h"
#include "tuner/channel.h"
#include "tuner/examine.h"
#include "tuner/store.h"

enum { NAP_NANOSECONDS = 2000000 };

typedef struct Worker {
  Arena *arena;
  const Assignment *assignment;
  const Tuner *tuner;
  shunt_device_t device;
  Tuning tuning;
  Arena tuning_arena;   // It is emptied whenever the file is read again.
  LIST(Agenda) agendas; // One for each subject of the shard.
  int at;
  Examiner examiner;
  bool has_reference;
  const char *remark; // On the check, for the problem's good records.
} Worker;

static void tell(const Worker *worker, shunt_tuner_event_t event, const char *text) {
  channel_send(worker->examiner.channel, (Message){MESSAGE_EVENT, .number = event}, text);
}

typedef LIST(Trial *) Trials;

// What may soon be run, soonest first. The next problem compiles while this one is timed.
static Trials upcoming(const Worker *worker) {
  Trials trials = {0};
  for (int i = worker->at; i < worker->agendas.count && i <= worker->at + 1; i++) {
    const Agenda *agenda = &worker->agendas.items[i];
    Trial *reference = i == worker->at && worker->has_reference ? NULL : agenda_reference(agenda);
    for (int j = 0; j < agenda->trials.count; j++) {
      if (agenda->trials.items[j]->recorded)
        continue;
      if (reference)
        PUSH(worker->arena, &trials, reference);
      if (agenda->trials.items[j] != reference)
        PUSH(worker->arena, &trials, agenda->trials.items[j]);
      reference = NULL;
    }
  }
  return trials;
}

static shunt_status_t keep_compiling(Worker *worker, Trials trials) {
  int running = 0;
  for (int i = 0; i < trials.count; i++) {
    TRY(trial_poll(trials.items[i]));
    running += trials.items[i]->stage == TRIAL_COMPILING;
  }
  for (int i = 0; i < trials.count && running < worker->tuner->jobs; i++) {
    if (trials.items[i]->stage != TRIAL_WAITING)
      continue;
    TRY(trial_start_compiling(trials.items[i], worker->device->emulated));
    running += trials.items[i]->stage == TRIAL_COMPILING;
  }
  return NULL;
}

static shunt_status_t await_code(Worker *worker, const Trial *trial) {
  Trials trials = upcoming(worker);
  for (;;) {
    TRY(keep_compiling(worker, trials));
    if (trial->stage == TRIAL_COMPILED)
      return NULL;
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
  }
}

static shunt_status_t record(Worker *worker, Trial *trial) {
  if (trial->record.verdict == VERDICT_GOOD)
    trial->record.detail = worker->remark;
  TRY(store_append(worker->arena, worker->assignment->path, &trial->record));
  trial->recorded = true;
  tell(worker, SHUNT_TUNER_CANDIDATE, record_text(worker->arena, &trial->record));
  return NULL;
}

static shunt_status_t take_reference(Worker *worker, Agenda *agenda) {
  TRY(bench_open(worker->device, agenda->subject->problem, &worker->examiner.bench));
  Trial *reference;
  bool telling = false;
  for (;;) {
    if (!(reference = agenda_reference(agenda)))
      return FAILURE(UNSUPPORTED, "no candidate is left to be the reference");
    TRY(await_code(worker, reference));
    if (reference->record.verdict == VERDICT_UNCOMPILED)
      continue;
    shunt_status_t status = examine_reference(&worker->examiner, reference, &telling);
    if (!status)
      break;
    // An unfused reference may need more memory than there is.
    if (shunt_status_code(status) != SHUNT_OUT_OF_MEMORY || reference != agenda->loop)
      return status;
    shunt_status_destroy(status);
    trial_release(reference);
    agenda->loop = NULL;
  }
  worker->has_reference = true;
  if (!telling)
    worker->remark = "the check is weak, as the reference's results were mostly not finite";
  else if (reference->candidate.route != ROUTE_LOOP)
    worker->remark = arena_format(worker->arena, "checked against the %s route, not the loop route",
                                  route_name(reference->candidate.route));
  if (worker->remark)
    tell(worker, SHUNT_TUNER_NOTE, worker->remark);
  return NULL;
}

static shunt_status_t try_candidate(Worker *worker, Agenda *agenda, Trial *trial) {
  if (!worker->has_reference)
    TRY(take_reference(worker, agenda));
  TRY(await_code(worker, trial));
  shunt_status_t status =
      trial->record.verdict == VERDICT_GOOD ? examine_candidate(&worker->examiner, trial) : NULL;
  if (shunt_status_code(status) != SHUNT_OUT_OF_MEMORY || trial == agenda->trials.items[0])
    return status ? status : record(worker, trial);
  tell(worker, SHUNT_TUNER_NOTE,
       arena_format(worker->arena, "%s is left out: %s",
                    tuning_candidate_text(worker->arena, &trial->record),
                    shunt_status_message(status)));
  trial->record.verdict = VERDICT_FAULT; // For this run alone.
  trial->recorded = true;
  return NULL;
}

static bool has_a_time(const Agenda *agenda) {
  for (int i = 0; i < agenda->trials.count; i++)
    if (agenda->trials.items[i]->recorded &&
        agenda->trials.items[i]->record.verdict == VERDICT_GOOD)
      return true;
  return false;
}

// The budget never stops a run before it has added a record, so that runs always get on.
static shunt_status_t search(Worker *worker, Agenda *agenda) {
  double budget = worker->tuner->budget_seconds;
  bool has_tried = false;
  for (Trial *trial; (trial = agenda_next(agenda)); has_tried = true) {
    if (has_tried && budget && seconds_now() - worker->examiner.started > budget &&
        has_a_time(agenda)) {
      tell(worker, SHUNT_TUNER_NOTE, "the budget is spent; another run goes on from here");
      break;
    }
    Refusal refusal = inputs_refusal(agenda->subject->problem);
    if (refusal)
      return FAILURE(UNSUPPORTED, "%s", refusal);
    TRY(try_candidate(worker, agenda, trial));
  }
  return NULL;
}

static shunt_status_t read_records(Arena *arena, void *context) {
  Worker *worker = context;
  return store_read(arena, worker->assignment->path, &worker->tuning);
}

static shunt_status_t read_file(Worker *worker) {
  arena_release(&worker->tuning_arena);
  TRY(arena_guard(&worker->tuning_arena, read_records, worker));
  if (worker->tuning.torn_line)
    tell(worker, SHUNT_TUNER_NOTE,
         arena_format(worker->arena, "%s:%d was unfinished, and is removed",
                      worker->assignment->path, worker->tuning.torn_line));
  for (int i = worker->at; i < worker->agendas.count && i <= worker->at + 2; i++)
    agenda_take_records(&worker->agendas.items[i], &worker->tuning);
  return NULL;
}

static void release_trials(const Agenda *agenda, bool only_recorded) {
  for (int i = 0; i < agenda->trials.count; i++)
    if (!only_recorded || agenda->trials.items[i]->recorded)
      trial_release(agenda->trials.items[i]);
  if (agenda->loop && !only_recorded)
    trial_release(agenda->loop);
}

static void tell_choice(const Worker *worker, const Subject *subject) {
  Decision decision = subject_decide(subject, &worker->tuning);
  tell(worker, SHUNT_TUNER_CHOICE,
       arena_format(worker->arena, "%s: %s",
                    candidate_text(worker->arena, subject->problem->kind, decision.winner),
                    decision.reason));
}

static shunt_status_t tune_subject(Worker *worker) {
  Agenda *agenda = &worker->agendas.items[worker->at];
  const Subject *subject = agenda->subject;
  Examiner *examiner = &worker->examiner;
  bool resumes = worker->assignment->resumes && worker->at == worker->assignment->first_subject;
  channel_send(examiner->channel, (Message){MESSAGE_SUBJECT, .number = worker->at}, "");
  if (!resumes)
    tell(worker, SHUNT_TUNER_PROBLEM,
         arena_format(worker->arena, "[%d/%d] %s: %s", worker->at + 1, worker->agendas.count,
                      subject->location, subject->title));
  examiner->started = seconds_now() - (resumes ? worker->assignment->spent_seconds : 0);
  worker->has_reference = false;
  worker->remark = NULL;
  release_trials(agenda, /*only_recorded=*/true); // By another tuner, since they began to compile.

  shunt_status_t status = search(worker, agenda);
  shunt_status_code_t code = shunt_status_code(status);
  if (examiner->faulted || (status && code != SHUNT_OUT_OF_MEMORY && code != SHUNT_UNSUPPORTED))
    return status;
  release_trials(agenda, /*only_recorded=*/false);
  bench_close(&examiner->bench);
  TRY(read_file(worker));
  if (status)
    channel_send(examiner->channel, (Message){.kind = MESSAGE_SKIPPED},
                 arena_format(worker->arena, "it is left out: %s", shunt_status_message(status)));
  else
    tell_choice(worker, subject);
  return NULL;
}

static shunt_status_t open_device(Worker *worker) {
  const Assignment *assignment = worker->assignment;
  TRY(assignment->open
          ? assignment->open(assignment->open_context, &worker->device)
          : status_at(shunt_device_create_gpu(0, &worker->device), "tuning needs a GPU"));
  const Device *device = worker->device;
  const Target *named = &worker->tuner->options->target;
  if (!device->ops->time)
    return FAILURE(UNSUPPORTED, "tuning needs a GPU: the emulator models results, not time");
  if (named->name && strcmp(named->processor, device->target.processor) != 0)
    return FAILURE(INVALID, "the target is %s, but the %s is %s; tune on a GPU of the target",
                   target_code_name(named), device->description, target_code_name(&device->target));
  return NULL;
}

static shunt_status_t open_turns(Examiner *examiner) {
  const char *path = examiner->tuner->turns_path;
  examiner->turns = *path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
  return *path && examiner->turns < 0 ? FAILURE(IO, "cannot open '%s': %s", path, strerror(errno))
                                      : NULL;
}

static shunt_status_t work(Arena *arena, void *context) {
  Worker *worker = context;
  const Tuner *tuner = worker->tuner;
  worker->arena = arena;
  TRY(open_turns(&worker->examiner));
  TRY(open_device(worker));
  Subjects subjects;
  TRY(subjects_find(arena, tuner, &worker->device->target, &subjects));
  for (int64_t i = tuner->shard; i < subjects.count; i += tuner->shard_count)
    PUSH(arena, &worker->agendas, agenda_begin(arena, tuner, &subjects.items[i]));
  worker->at = worker->assignment->first_subject;
  TRY(read_file(worker));
  if (!worker->assignment->resumes)
    tell(worker, SHUNT_TUNER_NOTE,
         arena_format(arena, "tuning %d of %d distinct problems on the %s", worker->agendas.count,
                      subjects.count, worker->device->description));
  for (; worker->at < worker->agendas.count; worker->at++)
    TRY(tune_subject(worker));
  return NULL;
}

void worker_main(void *assignment, int channel) {
  const Tuner *tuner = ((const Assignment *)assignment)->tuner;
  Worker worker = {
      .assignment = assignment, .tuner = tuner, .examiner = {tuner, .channel = channel}};
  Arena arena = {0};
  shunt_status_t status = arena_guard(&arena, work, &worker);
  MessageKind kind = !status                   ? MESSAGE_FINISHED
                     : worker.examiner.faulted ? MESSAGE_FAULT
                                               : MESSAGE_FAILURE;
  channel_send(channel, (Message){kind, .number = shunt_status_code(status)},
               status ? shunt_status_message(status) : "");
}
