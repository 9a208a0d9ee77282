#include "deploy/cli/keygen.h"

#include "common/cluster_key.h"
#include "common/mail.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

json_t *keygen_run(const json_t *arguments, struct admin *admin UNUSED, struct problem *problem) {
    const char *path = letter_text(arguments, "file");
    struct cluster_key_text key = cluster_key_generate();
    if (!*path) return with_message(json_pack("{ss}", "key", key.text), "%s", key.text);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool written = file >= 0 && dprintf(file, "%s\n", key.text) > 0 && fsync(file) == 0;
    if (!written)
        fail(problem, "cannot write %s: %s", path,
             errno == EEXIST ? "it exists, and may be a key in use" : strerror(errno));
    if (file >= 0) close(file);
    return written ? with_message(json_object(), "Wrote a key. Give it to every server with --cluster-key-file") : NULL;
}
