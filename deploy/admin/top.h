/* deploy/admin/top.h: `gatehold top`, which is `status` once a second, with the counters turned into rates. */
#pragma once

int top_main(int argc, char **argv);
