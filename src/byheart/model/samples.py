"""What has the shape of a secret and is none: stock logins, published samples and prose."""

import base64
import re
from contextlib import suppress

# A part of each key that a vendor prints in its documentation or ships in an emulator.
_PUBLISHED = (
    "EXAMPLE",  # AWS, and many after it
    *("4eC39HqLyjWDarjtT1zdp7dc", "BQokikJOvBiI2HlWgH4olfQ2"),  # Stripe
    "16C7e42F292c6912E7710c838347Ae178B4a",  # GitHub
    *("SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV", "KMUFsIDTnFmyG3nMiGM6H9FNFUROf3wh7S"),  # jwt.io
    "eyJpc3MiOiJzdXBhYmFzZS1kZW1v",  # Supabase's local stack
    *("Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1", "C2y6yDjf5/R+ob0N8A7Cgv30VRDJIWEH"),  # Azure's emulators
    "QWxhZGRpbjpvcGVuIHNlc2FtZQ",  # RFC 7617
    "T00000000/B00000000",  # Slack
)
# Other test cards repeat themselves, as 4242 4242 4242 4242 does.
_TEST_CARDS = (
    *("378282246310005", "371449635398431", "378734493671000", "30569309025904"),
    *("3056930009020004", "36227206271667", "3566002020360505", "3530111333300000"),
    *("6011000990139424", "5200828282828210", "2223003122003222", "4444333322221111"),
    *("4000056655665556", "38520000023237", "6555900000604105", "2223000048400011"),
    *("4012000033330026", "4988438843884305", "5555341244441115", "4263982640269299"),
    *("5425233430109903", "374245455400126"),
)
_STOCK_PASSWORD = re.compile(
    r"(?:(?:my|your|the|some|db|user|test|dev|local|dummy|fake|sample|secure|strong)[-_]?)?"
    r"(?:(?:secret[-_]?)?pass(?:w(?:or)?d|phrase|code)?|pw(?:d|ord)?|secret|(?:api[-_]?)?key"
    r"|(?:(?:personal|access|api|auth|app)[-_]?){0,2}(?:token|password))(?:[-_]here)?"
    r"|postgres|mysql|mariadb|mongo|redis|rabbitmq|neo4j|minioadmin|cassandra|anonymous"
    r"|guest|admin|root|user|test|dev|demo|p|x|bar|pat|x-oauth-basic",
    re.I,
)
# What a development database has: `shop_password`, or the default of a product's own guide.
_LOCAL_PASSWORD = re.compile(
    r"[a-z_-]*pass(?:word)?|(?i:passw0rd|yourStrong\(!\)Password)|tiger|foobared|oracle|clickhouse"
)
_COUNTING = re.compile(r"(?:1|123|1234|12345|123456|12345678)$")
_LOCAL_HOST = re.compile(
    r"@(?:[\w-]+|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal)(?![\w-]|\.\w)"
)
_TERM = (
    r"(?:aes|rsa|sha|md|hmac|hs|rs|es|ed|x|utf|iso|rfc|fips|tls|oauth|base|pbkdf|argon|blake"
    r"|x?chacha|poly|pkcs#?|ntlmv|bip|latin|cp)-?\d{1,5}(?:[a-z]{0,2}|url|crypt)|[23m]fa|e2ee?|1password"
    r"|\d{1,4}-?(?:char(?:acter)?|byte|bit|digit)s?"
)
_NAME = re.compile(rf"(?<![a-z\d])(?:{_TERM})(?![a-z\d])", re.I)
_NUMBERED_NAME = r"[A-Z][A-Za-z]*+-?(?:[A-Z]++-)?\d{1,3}(?:\.\d)?\b|k8s"
_PROPERTY = re.compile(
    r"[- ](?:(?:en|de)crypted|hashed|encoded|protected|derived|salted|based|compliant)\b"
    r"|-(?:[a-z]{3,20}ed|only|style|compatible)\b(?!-)"
)


def is_harmless(value: str, before: str, after: str) -> bool:
    """`before` and `after` are the text around it."""
    if any(part in value for part in _PUBLISHED) or re.search(r"(?i)x{8}", value):
        return True
    if _is_technical(value.rstrip(".*)")):
        return True
    if before.endswith(":") and after.startswith("@"):
        user = before[:-1].rpartition("/")[2]
        is_local = _LOCAL_HOST.match(after)
        return _is_stock_login(user, value) or bool(is_local and _is_local_login(user, value))
    # "The password is Twofish-256 encrypted" says what it is like.
    if before.endswith(" is ") and (name := re.match(_NUMBERED_NAME, value)):
        return bool(_PROPERTY.match(value[name.end() :] + after))
    if before.lower().endswith("basic "):
        with suppress(ValueError):
            user, _, password = base64.b64decode(value + "==").decode().partition(":")
            return _is_stock_login(user, password)
    return False


def _is_technical(value: str) -> bool:
    """Whether it is the name of a cipher or an encoding, perhaps joined with plain words."""
    rest, names = _NAME.subn("", value)
    parts = re.split(r"[-/+]", rest)
    return bool(names) and all(re.fullmatch(r"[a-z]*|[A-Z]{1,6}|\d{1,4}", part) for part in parts)


def _is_stock_login(user: str, password: str) -> bool:
    return bool(_STOCK_PASSWORD.fullmatch(password)) or (password == user and user.isalpha())


def _is_local_login(user: str, password: str) -> bool:
    stem = _COUNTING.sub("", password)
    if not stem or user in (password, stem):
        return True
    return bool(_LOCAL_PASSWORD.fullmatch(stem) or _STOCK_PASSWORD.fullmatch(stem))


def is_test_card(digits: str) -> bool:
    repeats = len(set(digits)) <= 3 or re.search(r"(\d)\1{5}|^400000", digits)
    return bool(repeats) or digits in _TEST_CARDS
