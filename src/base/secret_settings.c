#include "base/secret_scan.h"

typedef enum {
    NAME_PLAIN,
    NAME_DOUBTFUL, /* also a word of prose, or a column */
    NAME_SECRET
} NameKind;

static bool ends_with_any(Slice name, const char *const *endings) {
    for (; *endings; endings++)
        if (slice_ends_with(name, *endings))
            return true;
    return false;
}

/* Not every "key": most are the columns of a join. */
static NameKind kind_of_name(const SecretScan *scan) {
    static const char *const secret_keys[] = {
        "accesskey",  "accountkey",    "privatekey",      "sessionkey",   "masterkey",  "sharedkey",
        "signingkey", "encryptionkey", "subscriptionkey", "functionskey", "licensekey", "appkey",
        "authkey",    "sslkey",        "keystorekey",     "consumerkey",  NULL};
    static const char *const secret_endings[] = {
        "pwd",          "pswd",          "storepass",    "keypass",
        "authuserinfo", "authorization", "accesstoken",  "authtoken",
        "apitoken",     "refreshtoken",  "sessiontoken", "securitytoken",
        "bearertoken",  "privatetoken",  "sastoken",     NULL};
    static const char *const doubtful_endings[] = {"token", "signature", "credential",
                                                   "credentials", NULL};
    const char *end = scan->end;
    while (end > scan->word && is_digit(end[-1]))
        end--;
    char letters[LONGEST_NAME + 1];
    Slice name = {letters, 0};
    const char *start = scan->word;
    /* "access key" */
    if (start > scan->text && start[-1] == ' ' && is_listed(start, end, " key "))
        for (start--; start > scan->text && is_letter(start[-1]);)
            start--;
    for (const char *at = end - MIN(end - start, LONGEST_NAME); at < end; at++)
        if (is_letter(*at))
            letters[name.length++] = (char)(*at | 0x20);
    letters[name.length] = '\0';
    if (name.length < 2)
        return NAME_PLAIN;
    const char *last = last_part(scan->word, end), *secret = strstr(letters, "secret");
    /* Hadoop puts the storage account at the end. */
    bool is_azure = starts(letters, "fsazure") || strstr(letters, "hadoopfsazure");
    if (strstr(letters, "passw") || strstr(letters, "passphrase") || strstr(letters, "apikey") ||
        (secret && !starts(secret, "secretar") && !starts(secret, "secretion")) ||
        (is_azure && (strstr(letters, "accountkey") || strstr(letters, "azuresas"))))
        return is_listed(last, end,
                         " file path dir name names id ids url uri arn ref alias env provider type "
                         "scope jar version length count enabled required policy stdin at date ")
                   ? NAME_PLAIN
                   : NAME_SECRET;
    if (slice_ends_with(name, "key") ? ends_with_any(name, secret_keys)
                                     : ends_with_any(name, secret_endings))
        return NAME_SECRET;
    bool is_in_query = scan->word > scan->text && is_among(scan->word[-1], "?&") && *end == '=';
    if (is_in_query && is_listed(scan->word, end, " key sig code hmac ticket jwt sid session "))
        return NAME_SECRET;
    return ends_with_any(name, doubtful_endings) ||
                   is_listed(last, end,
                             " pass pw creds auth sas pat jwt cookie jsessionid sessionid ")
               ? NAME_DOUBTFUL
               : NAME_PLAIN;
}

/* Past the rest of <name>N</name><value, "name": "N", "value or name="N" value. */
static const char *skip_to_value_key(const char *end) {
    const char *at = skip(starts(end, "</") ? skip_word(end + 2, "") : end, SPACES "'\",<>");
    return at > end && strncasecmp(at, "value", 5) == 0 && is_among(at[5], "'\"=:>") ? at + 5 : end;
}

/* = and its kin such as => and :=, a colon, or the arrow with which Scala prints a map. */
static const char *skip_sign(const char *at) {
    const char *end = skip(at + is_among(*at, "!.?+"), ":=");
    if (starts(at, "->") || starts(at, "=>"))
        return at + 2;
    if (end > at && end[-1] == '=' && opens_quote(skip(end, " ")))
        return end;
    return starts(at, "::") || starts(at, "==") ? at
           : starts(at, ":=")                   ? at + 2
                                                : at + is_among(*at, ":=");
}

/* "secret: is empty", and "secret:12: …" of a file with that name. */
static bool is_prose(const char *at) {
    const char *end = skip_word(at, "-"), *next = skip_word(end + (*end == ' '), "._-");
    return !looks_made_up(at) && end > at &&
           (*end == ':' || (*end == ' ' && next > end + 1 && !is_among(*next, ":=")));
}

/* As in "a.token = b.token". */
static bool repeats_name(const SecretScan *scan, const char *value) {
    const char *name = last_part(scan->word, scan->end),
               *end = look_for(value, SPACES CLOSERS ",#");
    while (end > value && is_digit(end[-1]))
        end--;
    size_t length = (size_t)(scan->end - name);
    return (size_t)(end - value) >= length && memcmp(end - length, name, length) == 0;
}

static void mark_after_sign(SecretScan *scan, NameKind kind, const char *sign, const char *after) {
    const char *value = skip(after, " \t"), *end = skip_word(value, "");
    bool is_tight = *sign == '=' && value == after;
    const char *name = opens_quote(value) ? value + 1 : value, *scheme_end = skip_word(name, "-");
    if (*scheme_end == ' ' &&
        (is_listed(name, scheme_end, " bearer basic token ") ||
         (is_listed(scan->word, scan->end, " authorization proxy-authorization ") &&
          (looks_made_up(scheme_end + 1) || scheme_end[1] == '*')))) {
        mark_value(scan, scheme_end + 1);
    } else if (*sign == ':' && *skip_word(name, "._-") == '=' &&
               is_listed(last_part(scan->word, scan->end), scan->end, " cookie ")) {
        mark(scan, name, look_for(name, CLOSERS "\n"));
    } else if (opens_quote(value) || (*end == '\'' && end == value + 1)) { /* or N'…', b'…' */
        const char *quote = opens_quote(value) ? value : end;
        /* The quote may close a string that ends with the sign. */
        if (!is_among(quote[1], SPACES ")],;") || quote[2] > ' ')
            mark_quoted(scan, quote);
    } else if ((ends_value(end) && is_listed(value, end, " true false null none ")) ||
               (value > after && *end == '=' && is_letter(end[1]))) { /* or the next setting */
        return;
    } else if (is_tight ? kind == NAME_SECRET || !ends_value(end) || end - value > 4
                        : !(*sign == '=' && repeats_name(scan, value)) && *value != '{' &&
                              (kind == NAME_SECRET ? !is_prose(value) : looks_made_up(value))) {
        mark_value(scan, value);
    }
}

/* With no sign: --password x, PASSWORD 'x', option("password", "x"), <password>x</password>. */
static void mark_beside_name(SecretScan *scan, NameKind kind, const char *end) {
    const char *before = scan->word - (scan->word > scan->text);
    bool is_quoted = is_among(*end, "'\""), is_flag = *scan->word == '-';
    const char *value = skip(end + is_quoted, " \t"), *second = skip(value + (*value == ','), " ");
    bool opens_call = before[is_quoted && before > scan->text ? -1 : 0] == '(';
    if (*end == '>' && (*before == '<' || end != scan->end)) {
        value = skip(end + 1, SPACES);
        value += starts(value, "<![CDATA[") ? strlen("<![CDATA[") : 0;
        if (end != scan->end || *look_for(value, "<") == '<' || looks_made_up(value))
            mark(scan, value, look_for(value, "<"));
    } else if (*value == ',') {
        bool is_setting = memchr(scan->word, '.', (size_t)(end - scan->word)) && second == end + 1;
        if (opens_quote(second) && looks_made_up(second + 1))
            mark_quoted(scan, second);
        else if (is_flag ? is_quoted || second == end + 1 || looks_made_up(second)
                         : opens_call && (is_quoted ? opens_quote(second) : is_setting) &&
                               kind == NAME_SECRET)
            mark_value(scan, second);
    } else if (*value == '(' && kind == NAME_SECRET && opens_quote(value + 1)) {
        mark_quoted(scan, value + 1);
    } else if (value > end && !is_quoted && *value != '-') {
        value += starts(value, "is ") ? strlen("is ") : 0;
        if (is_flag || (opens_quote(value) ? kind == NAME_SECRET || is_capital(*scan->word) ||
                                                 looks_made_up(value + 1)
                                           : kind == NAME_SECRET && looks_made_up(value)))
            mark_value(scan, value);
    }
}

/* Chains of operators read "api_key_events -> Map" and "secrets: Writer". */
static bool is_in_a_chain(const SecretScan *scan, const char *sign, const char *after) {
    const char *value = skip(after, " ");
    if (*sign == ':')
        return is_listed(value, skip_word(value, ""), " writer committer ");
    return starts(sign, "->") && is_capital(*value) && !looks_made_up(value) &&
           !is_listed(last_part(scan->word, scan->end), scan->end, " password secret key token ");
}

void scan_setting(SecretScan *scan) {
    NameKind kind = is_among(*scan->end, " \t=:'\"`<>,(]!") ? kind_of_name(scan) : NAME_PLAIN;
    /* In messages a path is followed by a colon. */
    bool is_path = scan->word > scan->text && scan->word[-1] == '/' && *scan->end == ':' &&
                   is_among(*skip(scan->end + 1, "0123456789:"), " /");
    if (kind == NAME_PLAIN || is_path)
        return;
    const char *end = skip_to_value_key(scan->end);
    const char *sign = skip(skip(end, "'\"`]"), " \t"), *after = skip_sign(sign);
    if (is_in_a_chain(scan, sign, after))
        return;
    if (after > sign)
        mark_after_sign(scan, kind, sign, after);
    else
        mark_beside_name(scan, kind, end);
}
