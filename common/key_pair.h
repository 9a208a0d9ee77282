/* common/key_pair.h: a TLS certificate and its key, kept up with their files. Files that are half written, or do not
 * match, leave the old pair in use. */
#pragma once
#include "common/base.h"

#include <openssl/ssl.h>

struct key_pair {
    const char *setting; /* "tls" for the settings tls-certificate and tls-key. */
    const char *chain_path, *key_path;
    SSL_CTX *holder; /* Of the pair in use, and nothing else. */
    struct file_stamp {
        uint64_t inode, size, changed_s, changed_ns;
    } stamps[2];
};

/* With a `key_path` of "", the key is in the chain's file. */
bool key_pair_open(struct key_pair *pair, const char *setting, const char *chain_path, const char *key_path,
                   struct problem *problem);

/* Reads the files again if they have changed, and logs how that went. */
void key_pair_refresh(struct key_pair *pair);

/* For a callback of SSL_CTX_set_cert_cb(), and with its result. */
int key_pair_present(const struct key_pair *pair, SSL *tls);

void key_pair_close(struct key_pair *pair);
