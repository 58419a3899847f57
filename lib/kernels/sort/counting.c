// The counting sort, for one long row of narrow keys with nothing beside them. It counts each
// value, and writes the result from the counts, so the keys are read once and written once.
//
// Zeros and NaNs tie with others whose bits differ. A last kernel goes back to the tiles that had
// any, and writes them over their runs in the order that they came in.
#include <math.h>

#include "kernels/sort/rows.h"
#include "kernels/sort/sort.h"
#include "support/numbers.h"
#include "tile/collectives/scan.h"

// A tile's zeros and NaNs are counted in the two halves of a word.
enum { HALF_BITS = 16, LARGEST_TILE = 1 << (HALF_BITS - 1) };
enum { ZEROS, NANS, TIE_KINDS };

typedef struct Counting {
  Schedule *schedule;
  const Records *records;
  const Column *key;
  TiledSortConfig config;
  int threads, tile, bins;
  int64_t length, tiles;
  int parts;  // A block counts only the values whose high bits are its part.
  int counts; // A buffer, zeroed first: a count for each rank, then the ties of each tile.
  int ends;   // A buffer with the position after each rank's run.
} Counting;

static Kernel *begin_kernel(const Counting *counting, int warps, int tile) {
  return tile_kernel(counting->records->problem->pool, counting->schedule->target,
                     (KernelShape){warps, .sizes = {[SORT_ALONG] = tile}});
}

static Refusal add_kernel(const Counting *counting, KernelJob job, Kernel *kernel) {
  return schedule_add_kernel(counting->schedule, job, counting->records->problem, kernel);
}

static Window window_at(const Counting *counting, Expr start) {
  return (Window){{1, counting->length, 1}, .origin = {[SORT_ALONG] = start}};
}

static Expr key_value(const Counting *counting, Expr word) {
  const Records *records = counting->records;
  return expr_substitute(records->items[counting->key->key->value->number], EXPR_PARAMETER, &word,
                         1);
}

static bool has_ties(const Counting *counting) {
  return !counting->key->is_rank;
}

static Expr is_tie(const Counting *counting, Expr word, FloatPredicate kind) {
  Expr value = key_value(counting, word);
  return expr_compare(kind, value, expr_zero(word->pool, value->type));
}

static Expr tie_counts(const Counting *counting, Expr word) {
  return expr_select(is_tie(counting, word, CMPF_UNO), word_like(word, 1 << HALF_BITS),
                     word_as(SHUNT_I32, is_tie(counting, word, CMPF_OEQ)));
}

// A word that is no tie, for the places past the row's end.
static Expr word_inside(Expr inside, Expr word) {
  return expr_select(inside, word, word_like(word, 1));
}

static void count_ties(const Counting *counting, Kernel *kernel, Expr tile, const Expr *words) {
  Expr any = expr_bool(tile->pool, false), sum = word_like(words[0], 0);
  for (int i = 0; i < counting->config.items; i++) {
    any = expr_binary(EXPR_ORI, any, is_tie(counting, words[i], CMPF_UEQ));
    sum = word_add(sum, tie_counts(counting, words[i]));
  }
  TILE_IF (kernel, word_is(CMPI_NE, tile_ballot(kernel, any), 0)) {
    sum = tile_warp_inclusive_sum(kernel, sum);
    TILE_IF (kernel, word_is(CMPI_EQ, tile_lane(kernel), counting->schedule->target->lanes - 1))
      tile_atomic_update(kernel, ORDER_RELAXED, EXPR_ADDI, counting->counts,
                         index_offset(tile, counting->bins), sum);
  }
}

static int tally_count(const Counting *counting) {
  return counting->bins / counting->parts + counting->schedule->target->lanes;
}

typedef struct Tallying {
  Kernel *kernel;
  int tallies; // A shared array.
  Expr part;
} Tallying;

static void tally_tile(const Counting *counting, const Tallying *tallying, Expr tile) {
  Kernel *kernel = tallying->kernel;
  Window window = window_at(counting, index_scale(tile, counting->tile));
  Expr inside = tile_inside(kernel, &window, AXIS_BIT(SORT_ALONG));
  Expr source = word_inside(inside, tile_at(kernel, &window, counting->key->source));
  Layout layout = tile_natural_layout(kernel, AXIS_BIT(SORT_ALONG), source);
  Expr *words = tile_split(kernel, &layout, source);
  Expr *insides = expr_is_true(inside) ? NULL : tile_split(kernel, &layout, inside);
  // Other parts' values go to spare tallies, one for each lane, which is quicker than a branch.
  int count = counting->bins / counting->parts;
  Expr first = tile_let(kernel, word_as(SHUNT_I32, index_scale(tallying->part, count)));
  Expr spare = tile_let(kernel, word_as(SHUNT_I32, index_offset(tile_lane(kernel), count)));
  for (int i = 0; i < counting->config.items; i++) {
    Expr tally = counting->parts > 1
                     ? expr_binary(EXPR_MINUI, expr_binary(EXPR_XORI, words[i], first), spare)
                     : words[i];
    tally = insides ? expr_select(insides[i], tally, spare) : tally;
    tile_atomic_update(kernel, ORDER_RELAXED, EXPR_ADDI, tallying->tallies,
                       word_index(kernel, tally, tally_count(counting)), word_like(tally, 1));
  }
  if (!has_ties(counting))
    return;
  Expr turn = index_modulo(index_divide(tile, counting->parts), counting->parts);
  TILE_IF (kernel, expr_compare(CMPI_EQ, turn, tallying->part))
    count_ties(counting, kernel, tile, words);
}

// Threads take the tallies in turns. Past the last, they take that one again.
static Expr own_tally(const Counting *counting, Kernel *kernel, Expr turn, Expr *out_is_own) {
  int count = counting->bins / counting->parts;
  Expr tally = index_add(index_scale(turn, counting->threads), tile_thread(kernel));
  *out_is_own = index_below(tally, count);
  return index_min(tally, tile_constant(kernel, count - 1));
}

static void count_share(const Counting *counting, const Tallying *tallying, Expr share,
                        int64_t shares) {
  Kernel *kernel = tallying->kernel;
  Expr turns = tile_constant(kernel, ceil_div(counting->bins / counting->parts, counting->threads));
  Expr is_own;
  TILE_FOR (kernel, turn, turns) {
    Expr tally = own_tally(counting, kernel, turn, &is_own);
    TILE_IF (kernel, is_own)
      tile_write(kernel, tallying->tallies, tally, expr_zero(turn->pool, SHUNT_I32));
  }
  tile_barrier(kernel);

  int64_t whole = counting->length / counting->tile;
  Expr own_tiles = index_divide(index_offset(index_scale(share, -1), whole + shares - 1), shares);
  if (whole)
    TILE_FOR_ROLLED (kernel, turn, own_tiles)
      tally_tile(counting, tallying,
                 word_index(kernel, index_add(index_scale(turn, shares), share), whole));
  if (whole < counting->tiles)
    TILE_IF (kernel, word_is(CMPI_EQ, share, whole % shares))
      tally_tile(counting, tallying, tile_constant(kernel, whole));
  tile_barrier(kernel);

  TILE_FOR (kernel, turn, turns) {
    Expr tally = own_tally(counting, kernel, turn, &is_own);
    Expr count = tile_let(kernel, expr_load(tallying->tallies, SHUNT_I32, tally));
    Expr word = word_as(
        SHUNT_I32, index_add(index_scale(tallying->part, counting->bins / counting->parts), tally));
    TILE_IF (kernel, expr_and(is_own, word_is(CMPI_NE, count, 0)))
      tile_atomic_update(kernel, ORDER_RELAXED, EXPR_ADDI, counting->counts,
                         word_index(kernel, column_rank(counting->key, word), counting->bins),
                         count);
  }
}

// The parts of a share are neighbours in the grid, so that one finds the keys in L2.
static Refusal add_count(const Counting *counting) {
  Kernel *kernel = begin_kernel(counting, counting->config.warps, counting->tile);
  int64_t units = counting->schedule->target->compute_units;
  int64_t shares = min64(max64(units / counting->parts, 1), counting->tiles);
  Tallying tallying = {kernel,
                       .tallies = tile_shared_array(kernel, SHUNT_I32, tally_count(counting))};
  TILE_FOR_EACH_ITEM (kernel, item, shares * counting->parts) {
    tallying.part = index_modulo(item, counting->parts);
    count_share(counting, &tallying, index_divide(item, counting->parts), shares);
  }
  return add_kernel(counting, JOB_COUNT, kernel);
}

// A block adds up the counts before its own by itself: they are few, and in L2.
static Refusal add_offsets(const Counting *counting) {
  Kernel *kernel = begin_kernel(counting, counting->config.warps, 1);
  Expr thread = tile_thread(kernel), zero = expr_zero(thread->pool, SHUNT_I32);
  TILE_FOR_EACH_ITEM (kernel, item, ceil_div(counting->bins, counting->threads)) {
    Expr earlier = tile_variable(kernel, 0, zero), before;
    TILE_FOR (kernel, turn, item) {
      Expr rank = index_add(index_scale(turn, counting->threads), thread);
      tile_assign(kernel, earlier, word_add(earlier, expr_load(counting->counts, SHUNT_I32, rank)));
    }
    Expr rank = index_add(index_scale(item, counting->threads), thread);
    Expr is_rank = index_below(rank, counting->bins);
    Expr count = tile_let(kernel, expr_load_if(counting->counts, SHUNT_I32, rank, is_rank));
    tile_block_exclusive_sum(kernel, earlier, &before);
    Expr start = word_add(before, tile_block_exclusive_sum(kernel, count, NULL));
    TILE_IF (kernel, is_rank)
      tile_write(kernel, counting->ends, rank, word_add(start, count));
  }
  return add_kernel(counting, JOB_OFFSETS, kernel);
}

static Expr end_of(const Counting *counting, Kernel *kernel, Expr rank) {
  return expr_load(counting->ends, SHUNT_I32, word_index(kernel, rank, counting->bins));
}

// Raises the variable `rank` to that of the position, which is at most `highest`.
static void seek(const Counting *counting, Kernel *kernel, Expr rank, Expr highest, Expr position) {
  highest = tile_variable(kernel, 0, highest);
  TILE_WHILE (kernel, word_less(rank, highest)) {
    Expr middle = tile_let(kernel, word_with(EXPR_SHRUI, word_add(rank, highest), 1));
    Expr reaches = tile_let(kernel, word_less(position, end_of(counting, kernel, middle)));
    tile_assign(kernel, highest, expr_select(reaches, middle, highest));
    tile_assign(kernel, rank, expr_select(reaches, rank, word_with(EXPR_ADDI, middle, 1)));
  }
}

static void store_keys(const Counting *counting, Kernel *kernel, Expr start, Expr keys) {
  const Problem *problem = counting->records->problem;
  Window window = window_at(counting, start);
  Expr *items = NEW_ARRAY(expr_arena(problem->pool), Expr, problem->sort.count);
  items[counting->key->key->value->number] = keys;
  for (int i = 0; i < problem->output_count; i++) {
    const Output *output = &problem->outputs[i];
    tile_store(kernel, &window, output->buffer, output->offset,
               expr_substitute(tile_at(kernel, &window, output->value), EXPR_PARAMETER, items,
                               problem->sort.count));
  }
}

// The run that a thread is in. Its positions only grow, and it searches only when it leaves a run.
typedef struct Cursor {
  Expr rank, end, value; // Variables.
  Expr highest;          // The rank at the end of the block's part.
} Cursor;

// Where runs are short, the next one mostly has the position, and there is nothing to search.
static Expr near_limit(const Counting *counting, Kernel *kernel, const Cursor *cursor,
                       Expr position) {
  Expr next = expr_binary(EXPR_MINSI, word_with(EXPR_ADDI, cursor->rank, 1), cursor->highest);
  return expr_select(word_less(position, end_of(counting, kernel, next)), next, cursor->highest);
}

static void read_run(const Counting *counting, Kernel *kernel, const Cursor *cursor, Expr first,
                     int count, Expr *out_values) {
  for (int i = 0; i < count; i++)
    out_values[i] = tile_variable(kernel, 0, cursor->value);
  TILE_IF (kernel, word_less(cursor->end, word_as(SHUNT_I32, index_offset(first, count)))) {
    for (int i = 0; i < count; i++) {
      Expr position = word_as(SHUNT_I32, index_min(index_offset(first, i),
                                                   tile_constant(kernel, counting->length - 1)));
      TILE_IF (kernel, expr_not(word_less(position, cursor->end))) {
        seek(counting, kernel, cursor->rank, near_limit(counting, kernel, cursor, position),
             position);
        tile_assign(kernel, cursor->end, end_of(counting, kernel, cursor->rank));
        tile_assign(kernel, cursor->value, sort_key_value(counting->key->key, cursor->rank));
      }
      tile_assign(kernel, out_values[i], cursor->value);
    }
  }
}

static Refusal add_fill(const Counting *counting) {
  enum { THREADS = 256, VECTOR = 8, TILE = THREADS * VECTOR, MOST_TURNS = 4, BLOCKS_A_UNIT = 8 };
  const Target *target = counting->schedule->target;
  Kernel *kernel = begin_kernel(counting, THREADS / target->lanes, TILE);
  Layout layout = layout_coalesced((int[TILE_MAX_RANK]){1, TILE}, AXIS_BIT(SORT_ALONG), THREADS,
                                   (Grain){SORT_ALONG, VECTOR}, (Grain){0});
  int64_t whole = counting->length / TILE, tiles = ceil_div(counting->length, TILE);
  int64_t turns =
      min64(MOST_TURNS, ceil_div(tiles, (int64_t)BLOCKS_A_UNIT * target->compute_units));
  TILE_FOR_EACH_ITEM (kernel, item, ceil_div(tiles, turns)) {
    Expr zero = expr_zero(item->pool, SHUNT_I32);
    Cursor cursor = {
        tile_variable(kernel, 0, zero), tile_variable(kernel, 0, zero),
        tile_variable(kernel, 0, expr_zero(item->pool, counting->key->key->value->type)),
        tile_variable(kernel, 0, zero)};
    Expr last = index_min(index_offset(index_scale(item, turns * TILE), turns * TILE - 1),
                          tile_constant(kernel, counting->length - 1));
    seek(counting, kernel, cursor.highest, word_like(zero, counting->bins - 1),
         word_as(SHUNT_I32, last));
    TILE_FOR_ROLLED (kernel, turn, tile_constant(kernel, turns)) {
      Expr tile = index_add(index_scale(item, turns), turn), values[VECTOR];
      Expr first = index_add(index_scale(tile, TILE), index_scale(tile_thread(kernel), VECTOR));
      read_run(counting, kernel, &cursor, first, VECTOR, values);
      Expr keys = tile_join(kernel, &layout, AXIS_BIT(SORT_ALONG), values);
      if (whole)
        TILE_IF (kernel, index_below(tile, whole))
          store_keys(counting, kernel, index_scale(word_index(kernel, tile, whole), TILE), keys);
      if (whole < tiles)
        TILE_IF (kernel, word_is(CMPI_EQ, tile, whole))
          store_keys(counting, kernel, tile_constant(kernel, whole * TILE), keys);
    }
  }
  return add_kernel(counting, JOB_FILL, kernel);
}

static Expr tie_half(Expr ties, int kind) {
  return word_with(EXPR_ANDI, word_with(EXPR_SHRUI, ties, (int64_t)kind * HALF_BITS),
                   (1 << HALF_BITS) - 1);
}

// A warp has a run of the tile, and takes a word for each lane in a turn.
static Expr read_turn(const Counting *counting, Kernel *kernel, Expr tile, Expr turn) {
  int64_t lanes = counting->schedule->target->lanes;
  Expr start = index_add(index_scale(tile, counting->tile),
                         index_scale(tile_warp(kernel), lanes * counting->config.items));
  Expr position = index_add(index_add(start, tile_lane(kernel)), index_scale(turn, lanes));
  Expr word = sort_at(counting->records->problem, counting->key->source, tile_constant(kernel, 0),
                      index_min(position, tile_constant(kernel, counting->length - 1)));
  return tile_let(kernel, word_inside(index_below(position, counting->length), word));
}

// Where the first tie of this kind in the tile goes.
static Expr first_place(const Counting *counting, Kernel *kernel, Expr tile, int kind) {
  Expr zero = expr_zero(tile->pool, SHUNT_I32), earlier = tile_variable(kernel, 0, zero), before;
  TILE_FOR (kernel, turn, tile_constant(kernel, ceil_div(counting->tiles, counting->threads))) {
    Expr other = index_add(index_scale(turn, counting->threads), tile_thread(kernel));
    TILE_IF (kernel, word_less(other, tile)) {
      Expr ties = expr_load(counting->counts, SHUNT_I32, index_offset(other, counting->bins));
      tile_assign(kernel, earlier, word_add(earlier, tie_half(ties, kind)));
    }
  }
  tile_block_exclusive_sum(kernel, earlier, &before);
  const SortKey *key = counting->key->key;
  Expr rank = sort_key_rank(key, expr_float(tile->pool, key->value->type, kind == NANS ? NAN : 0));
  Expr count = expr_load(counting->counts, SHUNT_I32, word_index(kernel, rank, counting->bins));
  return word_add(word_subtract(end_of(counting, kernel, rank), count), before);
}

// `next` is a variable with the place of the warp's next tie of this kind.
static Expr take_place(Kernel *kernel, Expr next, Expr is_of_kind) {
  Expr lanes = tile_ballot(kernel, is_of_kind);
  Expr others =
      expr_binary(EXPR_SHLI, word_like(lanes, -1), word_as(lanes->type, tile_lane(kernel)));
  Expr from_here = word_as(SHUNT_I32, expr_unary(EXPR_CTPOP, expr_and(lanes, others)));
  tile_assign(kernel, next, word_add(next, word_as(SHUNT_I32, expr_unary(EXPR_CTPOP, lanes))));
  return tile_let(kernel, word_subtract(next, from_here));
}

static void restore_ties(const Counting *counting, Kernel *kernel, Expr tile) {
  const Problem *problem = counting->records->problem;
  Expr own = expr_zero(tile->pool, SHUNT_I32), next[TIE_KINDS], start = tile_constant(kernel, 0);
  for (int i = 0; i < counting->config.items; i++)
    own = word_add(
        own, tie_counts(counting, read_turn(counting, kernel, tile, tile_constant(kernel, i))));
  Expr earlier_warps = tile_shuffle(kernel, tile_block_exclusive_sum(kernel, own, NULL), start);
  for (int kind = 0; kind < TIE_KINDS; kind++)
    next[kind] = tile_variable(
        kernel, 0,
        word_add(first_place(counting, kernel, tile, kind), tie_half(earlier_warps, kind)));

  TILE_FOR_ROLLED (kernel, turn, tile_constant(kernel, counting->config.items)) {
    Expr word = read_turn(counting, kernel, tile, turn), is_nan = is_tie(counting, word, CMPF_UNO);
    Expr as_zero = take_place(kernel, next[ZEROS], is_tie(counting, word, CMPF_OEQ));
    Expr place = expr_select(is_nan, take_place(kernel, next[NANS], is_nan), as_zero);
    Expr *items = NEW_ARRAY(expr_arena(problem->pool), Expr, problem->sort.count);
    items[counting->key->key->value->number] = key_value(counting, word);
    TILE_IF (kernel, is_tie(counting, word, CMPF_UEQ))
      sort_write_outputs(kernel, problem, start, word_index(kernel, place, counting->length),
                         items);
  }
}

// Most tiles have none, so a block looks at a tile with each lane.
static Refusal add_ties(const Counting *counting) {
  const Target *target = counting->schedule->target;
  Kernel *kernel = begin_kernel(counting, counting->config.warps, 1);
  int64_t blocks = max64(min64(target->compute_units, counting->tiles),
                         ceil_div(counting->tiles, target->lanes));
  TILE_FOR_EACH_ITEM (kernel, item, blocks) {
    Expr own = index_add(index_scale(tile_lane(kernel), blocks), item);
    Expr is_tile = index_below(own, counting->tiles);
    Expr ties =
        expr_load_if(counting->counts, SHUNT_I32, index_offset(own, counting->bins), is_tile);
    Expr lanes =
        tile_variable(kernel, 0, tile_ballot(kernel, expr_and(is_tile, word_is(CMPI_NE, ties, 0))));
    TILE_WHILE (kernel, word_is(CMPI_NE, lanes, 0)) {
      Expr lane = word_index(kernel, expr_unary(EXPR_CTTZ, lanes), target->lanes);
      tile_assign(kernel, lanes, expr_and(lanes, word_with(EXPR_ADDI, lanes, -1)));
      restore_ties(counting, kernel,
                   word_index(kernel, index_add(index_scale(lane, blocks), item), counting->tiles));
    }
  }
  return add_kernel(counting, JOB_TIES, kernel);
}

Refusal counting_sort_refusal(const Records *records) {
  enum { MOST_BITS = 16 };
  const Problem *problem = records->problem;
  const Column *key = records->columns.items;
  if (records->columns.count != 1 || !key->key || key->expendable || key->bits > MOST_BITS)
    return "a counting sort takes one key of up to 16 bits, with nothing beside it";
  if (sort_rows(problem) > 1 || problem->sort.kept < sort_length(problem) ||
      sort_length(problem) < 2 || sort_position_type(problem) != SHUNT_I32)
    return "a counting sort takes one whole row, of 2 to 2^29 items";
  return NULL;
}

Refusal counting_sort(Schedule *schedule, const Records *records, TiledSortConfig config) {
  enum { MOST_PART_BITS = 4 };
  Refusal refusal = counting_sort_refusal(records);
  if (refusal)
    return refusal;
  Counting counting = {schedule, records, records->columns.items, config,
                       .threads = config.warps * schedule->target->lanes};
  counting.tile = counting.threads * config.items;
  if (!is_power_of_two(counting.tile) || counting.tile > LARGEST_TILE)
    return "a counting sort's tile must be a power of two, up to 32,768 items";
  if (config.digit_bits < max64(counting.key->bits - MOST_PART_BITS, 1))
    return "digit_bits must be positive, and at most 4 less than the key's bits";
  counting.bins = 1 << counting.key->bits;
  counting.parts = 1 << max64(counting.key->bits - config.digit_bits, 0);
  counting.length = sort_length(records->problem);
  counting.tiles = ceil_div(counting.length, counting.tile);
  counting.ends = schedule_add_scratch(schedule, SHUNT_I32, counting.bins);
  refusal = sort_add_counts(schedule, SHUNT_I32, counting.bins + counting.tiles, &counting.counts);
  refusal = refusal ? refusal : add_count(&counting);
  refusal = refusal ? refusal : add_offsets(&counting);
  refusal = refusal ? refusal : add_fill(&counting);
  return refusal || !has_ties(&counting) ? refusal : add_ties(&counting);
}
