#include "login/identity.h"

#include "common/text.h"

#include <jansson.h>
#include <jwt.h>
#include <openssl/pem.h>
#include <sodium.h>

enum { LEEWAY_S = 30, HEADER_MAX = 4096, SECRET_MIN = 32, RSA_BITS_MIN = 2048 };
static const char key_start[] = "-----BEGIN PUBLIC KEY-----";

/* In the order of the setting's choices. */
static const struct algorithm {
    jwt_alg_t id;
    int key_type, key_bits;
} algorithms[] = {
    {JWT_ALG_RS256, EVP_PKEY_RSA},
    {JWT_ALG_RS384, EVP_PKEY_RSA},
    {JWT_ALG_RS512, EVP_PKEY_RSA},
    {JWT_ALG_ES256, EVP_PKEY_EC, 256},
    {JWT_ALG_ES384, EVP_PKEY_EC, 384},
    {JWT_ALG_ES512, EVP_PKEY_EC, 521},
    {JWT_ALG_HS256},
    {JWT_ALG_HS384},
    {JWT_ALG_HS512},
};

/* Public keys may follow one another, so that a provider can change its key. A shared secret is one key. */
static const char *next_key(const struct algorithm *algorithm, const char *key) {
    return algorithm->key_type ? strstr(key + 1, key_start) : NULL;
}

static const char *first_key(const struct algorithm *algorithm, const char *keys) {
    return algorithm->key_type ? strstr(keys, key_start) : keys;
}

static bool key_fits(const struct algorithm *algorithm, const char *key) {
    if (!algorithm->key_type) return strlen(key) >= SECRET_MIN && !strstr(key, "-----BEGIN");
    BIO *text = must(BIO_new_mem_buf(key, -1));
    EVP_PKEY *parsed = PEM_read_bio_PUBKEY(text, NULL, NULL, NULL);
    bool fits = parsed && EVP_PKEY_get_base_id(parsed) == algorithm->key_type &&
                (algorithm->key_bits ? EVP_PKEY_get_bits(parsed) == algorithm->key_bits
                                     : EVP_PKEY_get_bits(parsed) >= RSA_BITS_MIN);
    EVP_PKEY_free(parsed);
    BIO_free(text);
    return fits;
}

bool identity_check_settings(const struct settings *settings, struct problem *problem) {
    const struct algorithm *algorithm = &algorithms[settings->jwt_algorithm];
    if (!*settings->jwt_key && !*settings->jwt_issuer && !*settings->jwt_audience) return true;
    if (!*settings->jwt_key || !*settings->jwt_issuer || !*settings->jwt_audience)
        return fail(problem, "logins by JWT need all of jwt-key-file, jwt-issuer and jwt-audience");
    const char *key = first_key(algorithm, settings->jwt_key);
    bool fits = key;
    for (; fits && key; key = next_key(algorithm, key)) fits = key_fits(algorithm, key);
    return fits || fail(problem, "jwt-key does not fit jwt-algorithm %s, which needs %s", jwt_alg_str(algorithm->id),
                        !algorithm->key_type  ? "a shared secret of at least 32 bytes"
                        : algorithm->key_bits ? "a PEM PUBLIC KEY on its curve"
                                              : "a PEM PUBLIC KEY of RSA, with at least 2,048 bits");
}

static bool says(const json_t *claim, const char *wanted) {
    return json_is_string(claim) && strcmp(json_string_value(claim), wanted) == 0;
}

/* The library would use our key with whatever algorithm the token names. */
static bool names_algorithm(const char *text, const struct algorithm *algorithm) {
    uint8_t decoded[HEADER_MAX];
    size_t size = 0;
    if (sodium_base642bin(decoded, sizeof decoded, text, strcspn(text, "."), NULL, &size, NULL,
                          sodium_base64_VARIANT_URLSAFE_NO_PADDING) != 0)
        return false;
    json_t *header = json_loadb((const char *)decoded, size, JSON_REJECT_DUPLICATES, NULL);
    bool does = says(json_object_get(header, "alg"), jwt_alg_str(algorithm->id)) && !json_object_get(header, "crit");
    json_decref(header);
    return does;
}

/* The claims of a token that one of our keys signed, or NULL. */
static json_t *signed_claims(const struct settings *settings, const char *text) {
    const struct algorithm *algorithm = &algorithms[settings->jwt_algorithm];
    jwt_t *jwt = NULL;
    if (!names_algorithm(text, algorithm)) return NULL;
    for (const char *key = first_key(algorithm, settings->jwt_key); key; key = next_key(algorithm, key)) {
        if (jwt_decode(&jwt, text, (const uint8_t *)key, (int)strlen(key)) != 0) continue;
        char *encoded = must(jwt_get_grants_json(jwt, NULL));
        json_t *claims = jwt_get_alg(jwt) == algorithm->id ? json_loads(encoded, 0, NULL) : NULL;
        free(encoded);
        jwt_free(jwt);
        return claims;
    }
    return NULL;
}

static bool is_for(const json_t *audience, const char *us) {
    for (size_t i = 0; i < json_array_size(audience); i++)
        if (says(json_array_get(audience, i), us)) return true;
    return says(audience, us);
}

static bool check_claims(const struct settings *settings, const json_t *claims, int64_t now_s,
                         struct identity *identity, struct problem *problem) {
    const json_t *start = json_object_get(claims, "nbf"), *subject = json_object_get(claims, "sub");
    const json_t *name = json_object_get(claims, "preferred_username");
    if (json_number_value(json_object_get(claims, "exp")) < (double)(now_s - LEEWAY_S))
        return fail(problem, "That JWT has expired, or has no expiry.");
    if (start && (!json_is_number(start) || json_number_value(start) > (double)(now_s + LEEWAY_S)))
        return fail(problem, "That JWT is not valid yet.");
    if (!says(json_object_get(claims, "iss"), settings->jwt_issuer))
        return fail(problem, "That JWT is from another issuer.");
    if (!is_for(json_object_get(claims, "aud"), settings->jwt_audience))
        return fail(problem, "That JWT is for another audience.");
    if (!json_string_length(subject) || json_string_length(subject) > SUBJECT_MAX)
        return fail(problem, "A JWT's subject is text of 1 to %d bytes.", SUBJECT_MAX);
    *identity = (struct identity){0};
    memcpy(identity->subject, json_string_value(subject), json_string_length(subject));
    if (json_is_string(name) && json_string_length(name) < NAME_BYTES)
        memcpy(identity->name, json_string_value(name), json_string_length(name));
    return true;
}

bool identity_prove(const struct settings *settings, const uint8_t *bytes, size_t size, int64_t now_s,
                    struct identity *identity, struct problem *problem) {
    char *text = must(strndup((const char *)bytes, size));
    json_t *claims = text_is_valid(bytes, size) ? signed_claims(settings, text) : NULL;
    bool is_proved = claims ? check_claims(settings, claims, now_s, identity, problem)
                            : fail(problem, "That JWT is not signed with this server's key and algorithm.");
    json_decref(claims);
    free(text);
    return is_proved;
}
