#include "world/shard/commit.h"

#include <inttypes.h>
#include <utlist.h>

enum { WAITING_MAX = 1024, WAIT_MAX_MS = 10000, BATCH_BYTES = 4 << 20, LINE_ARGUMENTS = 6 };

struct outcome {
    struct outcome *prev, *next;
    commit_outcome *run;
    void *context;
    size_t note_size;
    _Alignas(max_align_t) uint8_t note[];
};

struct write {
    struct write *prev, *next;
    struct holding **holdings;
    uint32_t holding_count, outcome_count;
    struct arguments lines;
    struct outcome *outcomes;
    bool doomed; /* Built on a refused write. It is sent only to learn what its holdings really are. */
    enum verdict verdict;
};

static void add_holding(struct write *write, struct holding *holding) {
    write->holdings = must(reallocarray(write->holdings, write->holding_count + 1, sizeof(struct holding *)));
    write->holdings[write->holding_count++] = holding;
    holding->open = write;
}

static void free_write(struct write *write) {
    free(write->holdings);
    buffer_free(&write->lines.encoded);
    free(write);
}

void commit_change(struct commit *commit, struct holding *holding) {
    if (holding->open) return;
    struct write *write = NEW(struct write);
    DL_APPEND(commit->open, write);
    add_holding(write, holding);
}

static void append_lines(struct arguments *to, const struct arguments *lines) {
    buffer_append(&to->encoded, lines->encoded.data, lines->encoded.size);
    to->count += lines->count;
}

void commit_together(struct commit *commit, struct holding *a, struct holding *b) {
    commit_change(commit, a);
    commit_change(commit, b);
    bool a_is_larger = a->open->holding_count >= b->open->holding_count;
    struct write *kept = a_is_larger ? a->open : b->open, *merged = a_is_larger ? b->open : a->open;
    if (kept == merged) return;
    for (uint32_t i = 0; i < merged->holding_count; i++) add_holding(kept, merged->holdings[i]);
    append_lines(&kept->lines, &merged->lines);
    DL_CONCAT(kept->outcomes, merged->outcomes);
    kept->outcome_count += merged->outcome_count;
    kept->doomed |= merged->doomed;
    DL_DELETE(commit->open, merged);
    free_write(merged);
}

void commit_ledger(struct commit *commit, struct holding *holding, const struct ledger_line *line) {
    char amount[24];
    commit_change(commit, holding);
    struct arguments *lines = &holding->open->lines;
    snprintf(amount, sizeof amount, "%" PRId64, line->amount);
    argument_number(lines, line->dbid);
    argument_text(lines, line->what);
    argument_text(lines, amount);
    argument_text(lines, line->why);
    argument_text(lines, line->with ? line->with : "");
    argument_text(lines, line->item ? line->item : "");
}

void commit_then(struct holding *holding, commit_outcome *outcome, void *context, const void *note, size_t note_size) {
    struct write *write = holding->open ? holding->open : holding->flying;
    if (!write) {
        outcome(context, VERDICT_STORED, note, note_size);
        return;
    }
    struct outcome *kept = must(malloc(sizeof *kept + note_size));
    *kept = (struct outcome){.run = outcome, .context = context, .note_size = note_size};
    if (note_size) memcpy(kept->note, note, note_size);
    DL_APPEND(write->outcomes, kept);
    write->outcome_count++;
}

bool commit_has_room(const struct commit *commit, const struct holding *holding) {
    const struct write *write = holding->open;
    if (commit->flying && commit->now_ms - commit->sent_ms > WAIT_MAX_MS) return false;
    return !write || (!write->doomed &&
                      write->outcome_count + write->lines.count / LINE_ARGUMENTS < WAITING_MAX * write->holding_count);
}

/* The holdings still point to the write meanwhile, so that an outcome that one of these adds keeps its turn. */
static void finish(struct write *write) {
    for (struct outcome *outcome; (outcome = write->outcomes);) {
        DL_DELETE(write->outcomes, outcome);
        outcome->run(outcome->context, write->verdict, outcome->note, outcome->note_size);
        free(outcome);
    }
    for (uint32_t i = 0; i < write->holding_count; i++)
        if (write->holdings[i]->flying == write) write->holdings[i]->flying = NULL;
    free_write(write);
}

/* Takes an open write out of the list, to be decided with the batch. */
static void launch(struct commit *commit, struct write *write) {
    DL_DELETE(commit->open, write);
    DL_APPEND(commit->flying, write);
    for (uint32_t i = 0; i < write->holding_count; i++) {
        write->holdings[i]->open = NULL;
        write->holdings[i]->flying = write;
        write->holdings[i]->stored_seq = 0;
    }
}

static void finish_batch(struct commit *commit) {
    for (struct write *write; (write = commit->flying);) {
        DL_DELETE(commit->flying, write);
        finish(write);
    }
}

static void reload(struct holding *holding) {
    const redisReply *truth = holding->truth; /* key, epoch, version, data */
    holding->truth = NULL;
    if (!truth || holding->open) return;
    holding->version = reply_number(truth->element[2]);
    if (reply_number(truth->element[1]) == holding->epoch)
        holding->type->reload(holding, truth->element[3]->str, truth->element[3]->len);
    else
        holding->type->reload(holding, NULL, 0);
}

/* Refuses what was built on a refused write: here and now if the truth of all its holdings is at hand. */
static void refuse_successor(struct commit *commit, struct write *successor) {
    successor->doomed = true;
    successor->verdict = VERDICT_REFUSED;
    for (uint32_t i = 0; i < successor->holding_count; i++)
        if (!successor->holdings[i]->truth) return;
    launch(commit, successor);
}

static void apply_verdicts(struct commit *commit, const char *verdicts, const redisReply *truths) {
    struct write *write;
    size_t next_truth = 0;
    DL_FOREACH (commit->flying, write) {
        write->verdict = *verdicts++ == 's' ? VERDICT_STORED : VERDICT_REFUSED;
        commit->stored_writes += write->verdict == VERDICT_STORED;
        commit->refused_writes += write->verdict == VERDICT_REFUSED;
        for (uint32_t i = 0; i < write->holding_count; i++) {
            if (write->verdict == VERDICT_STORED)
                write->holdings[i]->version++;
            else
                write->holdings[i]->truth = truths->element[next_truth++];
        }
    }
    if (!next_truth) return;
    DL_FOREACH (commit->flying, write) {
        for (uint32_t i = 0; write->verdict == VERDICT_REFUSED && i < write->holding_count; i++)
            if (write->holdings[i]->open) refuse_successor(commit, write->holdings[i]->open);
    }
    DL_FOREACH (commit->flying, write) {
        for (uint32_t i = 0; i < write->holding_count; i++) reload(write->holdings[i]);
    }
}

static void end_all_unknown(struct commit *commit, bool tell_holdings) {
    while (commit->open) launch(commit, commit->open);
    struct write *write;
    DL_FOREACH (commit->flying, write) {
        write->verdict = VERDICT_UNKNOWN;
        for (uint32_t i = 0; tell_holdings && i < write->holding_count; i++)
            write->holdings[i]->type->reload(write->holdings[i], NULL, 0);
    }
    finish_batch(commit);
}

static void on_answer(void *context, uint64_t batch, const redisReply *answer) {
    struct commit *commit = context;
    if (batch != commit->batch || !commit->flying) return;
    histogram_add(&commit->waits, commit->store->answer_took_us);
    if (!answer_is(answer, "ok")) {
        end_all_unknown(commit, true);
        return;
    }
    apply_verdicts(commit, answer_text(answer, "verdicts"), answer_field(answer, "truths"));
    finish_batch(commit);
}

static void add_write(struct arguments *arguments, const struct write *write, struct buffer *data) {
    argument_number(arguments, write->holding_count);
    argument_number(arguments, write->lines.count / LINE_ARGUMENTS);
    for (uint32_t i = 0; i < write->holding_count; i++) {
        struct holding *holding = write->holdings[i];
        data->size = 0;
        holding->type->save(holding, data);
        argument_text(arguments, holding->key);
        if (holding->epoch)
            argument_number(arguments, holding->epoch);
        else
            argument_text(arguments, "");
        if (write->doomed)
            argument_text(arguments, "none");
        else
            argument_number(arguments, holding->version);
        argument_bytes(arguments, data->data, data->size);
        argument_number(arguments, holding->stored_connection);
        argument_number(arguments, holding->stored_seq);
    }
    append_lines(arguments, &write->lines);
}

void commit_flush(struct commit *commit, uint64_t now_ms) {
    commit->now_ms = now_ms;
    if (commit->flying || !commit->open) return;
    struct arguments arguments = {0};
    struct buffer data = {0};
    argument_text(&arguments, commit->shard.text);
    argument_number(&arguments, ++commit->batch);
    argument_number(&arguments, commit->ledger_ms);
    while (commit->open && arguments.encoded.size < BATCH_BYTES) {
        add_write(&arguments, commit->open, &data);
        launch(commit, commit->open);
    }
    buffer_free(&data);
    commit->sent_ms = now_ms;
    commit->store->call(commit->store, "commit", &arguments, on_answer, commit, commit->batch);
}

void commit_abandon(struct commit *commit) {
    while (commit->open || commit->flying) end_all_unknown(commit, false);
}
