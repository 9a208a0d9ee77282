#include "tests/chaos/audit.h"

#include "common/store.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <uthash.h>

#define QUEST_PREFIX "quest:"

struct witness {
    uint64_t dbid;
    struct buffer told;
    size_t matched;  /* How many of those the ledger has passed through so far. */
    uint64_t digest; /* Of its lines so far. */
    uint64_t held;
    bool was_seen;
    UT_hash_handle hh;
};

/* Of one unique item, or of one kind of goods in trades. */
struct balance {
    char *name;
    int64_t in_ledger, held;
    UT_hash_handle hh;
};

struct audit {
    struct witness *witnesses;
    struct balance *uniques, *trades;
    struct audit_counts counts;
};

struct audit *audit_new(void) {
    return NEW(struct audit);
}

static void free_balances(struct balance *table) {
    struct balance *balance = table;
    HASH_CLEAR(hh, table);
    for (struct balance *next; balance; balance = next) {
        next = balance->hh.next;
        free(balance->name);
        free(balance);
    }
}

void audit_free(struct audit *audit) {
    struct witness *witness = audit->witnesses;
    HASH_CLEAR(hh, audit->witnesses);
    for (struct witness *next; witness; witness = next) {
        next = witness->hh.next;
        buffer_free(&witness->told);
        free(witness);
    }
    free_balances(audit->uniques);
    free_balances(audit->trades);
    free(audit);
}

static struct witness *witness_of(struct audit *audit, uint64_t dbid) {
    struct witness *witness;
    HASH_FIND(hh, audit->witnesses, &dbid, sizeof dbid, witness);
    if (witness) return witness;
    witness = NEW(struct witness);
    witness->dbid = dbid;
    HASH_ADD(hh, audit->witnesses, dbid, sizeof dbid, witness);
    return witness;
}

static struct balance *balance_of(struct balance **table, const char *name) {
    struct balance *balance;
    HASH_FIND_STR(*table, name, balance);
    if (balance) return balance;
    balance = NEW(struct balance);
    balance->name = must(strdup(name));
    HASH_ADD_KEYPTR(hh, *table, balance->name, strlen(name), balance);
    return balance;
}

static void match(struct witness *witness) {
    const uint64_t *told = (const uint64_t *)witness->told.data;
    while (witness->matched < witness->told.size / sizeof *told && told[witness->matched] == witness->digest)
        witness->matched++;
}

void audit_told(struct audit *audit, uint64_t dbid, uint64_t digest) {
    struct witness *witness = witness_of(audit, dbid);
    buffer_append(&witness->told, &digest, sizeof digest);
    match(witness);
    audit->counts.told++;
}

void audit_holds(struct audit *audit, uint64_t dbid, const struct belongings *belongings) {
    struct witness *witness = witness_of(audit, dbid);
    witness->held = belongings->digest;
    witness->was_seen = true;
    for (uint32_t i = 0; i < belongings->count; i++)
        if (*belongings->all[i].id) balance_of(&audit->uniques, belongings->all[i].id)->held++;
    audit->counts.characters++;
}

static bool read_line(struct audit *audit, const redisReply *line, struct problem *problem) {
    const char *what = answer_text(line, "what"), *id = answer_text(line, "item");
    int64_t amount = strtoll(answer_text(line, "amount"), NULL, 10);
    audit->counts.lines++;
    if (strncmp(what, QUEST_PREFIX, strlen(QUEST_PREFIX)) == 0) return true;
    struct witness *witness = witness_of(audit, answer_number(line, "dbid"));
    witness->digest += belonging_digest(what, id, amount);
    match(witness);
    if (strcmp(answer_text(line, "why"), "trade") == 0) {
        balance_of(&audit->trades, what)->in_ledger += amount;
        audit->counts.trade_lines++;
    }
    if (!*id) return true;
    int64_t owners = balance_of(&audit->uniques, id)->in_ledger += amount;
    return owners == 0 || owners == 1 || fail(problem, "%s %s had %" PRId64 " owners at once", what, id, owners);
}

static bool read_ledger(struct audit *audit, redisContext *redis, struct problem *problem) {
    char after[64] = "-";
    for (bool is_sound = true, more = true;;) {
        if (!is_sound || !more) return is_sound;
        redisReply *page = must(redisCommand(redis, "XRANGE gh:ledger %s + COUNT 5000", after));
        for (size_t i = 0; is_sound && i < page->elements; i++)
            is_sound = read_line(audit, page->element[i]->element[1], problem);
        more = page->elements > 0;
        if (more) snprintf(after, sizeof after, "(%s", page->element[page->elements - 1]->element[0]->str);
        freeReplyObject(page);
    }
}

bool audit_judge(struct audit *audit, redisContext *redis, struct problem *problem) {
    if (!read_ledger(audit, redis, problem)) return false;
    audit->counts.unique_items = HASH_COUNT(audit->uniques);
    for (const struct witness *witness = audit->witnesses; witness; witness = witness->hh.next) {
        if (witness->was_seen && witness->held != witness->digest)
            return fail(problem, "what character %" PRIu64 " holds is not the sum of its ledger", witness->dbid);
        if (witness->matched < witness->told.size / sizeof(uint64_t))
            return fail(problem, "what character %" PRIu64 " was told in its message %zu was never stored",
                        witness->dbid, witness->matched + 1);
    }
    for (const struct balance *unique = audit->uniques; unique; unique = unique->hh.next)
        if (unique->held > 1) return fail(problem, "item %s exists %" PRId64 " times", unique->name, unique->held);
    for (const struct balance *trade = audit->trades; trade; trade = trade->hh.next)
        if (trade->in_ledger) return fail(problem, "trades made %" PRId64 " %s", trade->in_ledger, trade->name);
    return true;
}

struct audit_counts audit_counts(const struct audit *audit) {
    return audit->counts;
}

static bool is_leftover(redisContext *redis, const char *key) {
    static const char *const passing[] = {"gh:session:*", "gh:online",  "gh:world*",        "gh:unsettled",
                                          "gh:unswept",   "gh:party:*", "gh:invitations:*", "gh:calls:*"};
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        if (fnmatch(passing[i], key, 0) == 0) return true;
    char owner[32];
    if (sscanf(key, "gh:shard:%31[^:]", owner) != 1 && sscanf(key, "gh:process:%31s", owner) != 1) return false;
    redisReply *listed = must(redisCommand(redis, "SISMEMBER gh:processes %s", owner));
    bool has_gone = !listed->integer;
    freeReplyObject(listed);
    return has_gone || fnmatch("*:sessions", key, 0) == 0 || fnmatch("*:worlds", key, 0) == 0;
}

bool audit_finds_no_leftovers(redisContext *redis, struct problem *problem) {
    redisReply *keys = must(redisCommand(redis, "KEYS gh:*"));
    bool is_clean = true;
    for (size_t i = 0; is_clean && i < keys->elements; i++)
        if (is_leftover(redis, keys->element[i]->str)) is_clean = fail(problem, "%s is left", keys->element[i]->str);
    freeReplyObject(keys);
    return is_clean;
}
