/* deploy/cli/print.h: results as people read them. Users' text is escaped, so that it cannot steer a terminal. */
#pragma once
#include "common/base.h"

#include <jansson.h>
#include <stdio.h>

/* `names` are the members of the rows to show, with spaces between. */
void print_table(const json_t *rows, const char *names, FILE *out);

/* One member to a line. */
void print_record(json_t *object, FILE *out);

void print_line(const char *text, FILE *out);
void print_json(const json_t *json, FILE *out);
void print_problem(const struct problem *problem);
