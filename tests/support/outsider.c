#include "tests/support/outsider.h"

struct raw outsider_connect(struct cluster *cluster, uint16_t port, const char *address) {
    struct raw raw = raw_connect(cluster, port);
    const char *header =
        TEXT(cluster, strchr(address, ':') ? "PROXY TCP6 %s ::1 1 1\r\n" : "PROXY TCP4 %s 127.0.0.1 1 1\r\n", address);
    raw_send(&raw, header, strlen(header));
    return raw;
}

Gh__Code outsider_login(struct cluster *cluster, const char *address, const ProtobufCMessage *login) {
    struct raw raw = outsider_connect(cluster, cluster->gateways[0].port, address);
    struct frame frame;
    raw_request(&raw, login);
    ck_assert(raw_read(&raw, &frame));
    Gh__Code code = GH__CODE__CODE_NONE;
    if (frame.id != GH__ID__ID_WELCOME) {
        ck_assert_uint_eq(frame.id, GH__ID__ID_ERROR);
        Gh__Error *error = must(gh__error__unpack(NULL, frame.size, frame.body));
        code = error->code;
        gh__error__free_unpacked(error, NULL);
    }
    raw_close(&raw);
    return code;
}

const char *certificate_make(struct cluster *cluster, const char *name) {
    const char *path = TEXT(cluster, "%s/%s.pem", cluster->dir, name);
    struct command made = RUN(cluster, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                              "ec_paramgen_curve:P-256", "-noenc", "-subj", TEXT(cluster, "/CN=%s", name), "-addext",
                              "subjectAltName=IP:127.0.0.1,IP:::1", "-keyout", path, "-out", path);
    ck_assert_msg(made.status == 0, "%s", made.err);
    return path;
}
