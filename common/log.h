/* common/log.h: one line per event on standard error, for people or as JSON. Control characters are escaped, so
 * users' text cannot forge a line or steer a terminal. For the main thread only. */
#pragma once
#include "common/base.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR };

/* From here on a thread does the writing: when the reader stalls, lines are counted and dropped, and no tick waits. */
void log_start(enum log_level threshold, bool as_json);

/* Writes what is left, waiting a second at most. */
void log_stop(void);

/* Names the process in every line. */
void log_name(const char *name);

/* `session` is 0 for a line about no session. */
void log_session(enum log_level level, uint64_t session, const char *format, ...) PRINTF_LIKE(3);

/* Passes on a line of another process's log as it is. */
void log_forward(const char *text);

#define log_debug(...) log_session(LOG_DEBUG, 0, __VA_ARGS__)
#define log_info(...) log_session(LOG_INFO, 0, __VA_ARGS__)
#define log_warning(...) log_session(LOG_WARNING, 0, __VA_ARGS__)
#define log_error(...) log_session(LOG_ERROR, 0, __VA_ARGS__)
