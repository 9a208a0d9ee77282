/* deploy/admin/port/serve.h: `gatehold admin`, the process behind the admin port. It keeps no state, so any number may
 * run, wherever they reach the cluster's Redis. */
#pragma once

int admin_main(int argc, char **argv);
