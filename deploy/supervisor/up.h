/* deploy/supervisor/up.h: `gatehold up`, from its command line to its exit status. */
#pragma once

int up_main(int argc, char **argv);
