/* deploy/admin/port/serve.h: `gatehold admin`, the process behind the admin port. It keeps no state, so any number may
 * run, wherever they reach the cluster's Redis. Its first routine line of log says that it serves. */
#pragma once

int admin_main(int argc, char **argv);
