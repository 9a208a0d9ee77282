/* gateway/line.h: this gateway's sessions in the login queue, whose order is Redis's (common/functions/admission.lua).
 * It vouches for them, tells each its place, answers its pings, and says when its turn has come. */
#pragma once
#include "cluster.pb-c.h"
#include "gateway/session.h"

void line_join(struct session *session, const Cluster__Standing *standing);

/* Both are fine for a session that is not in line. One that `gives_up` loses its place at once. */
void line_leave(struct session *session, bool gives_up);
bool line_holds_back(const struct session *session);

void line_tick(struct gateway *gateway);
